package dev.muster.runtime.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.api.ArtifactStore;
import dev.muster.api.StepException;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.journal.Payload;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import java.io.IOException;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Puts values into journal entries, by reference where they are large or sensitive. */
public final class Payloads {
  static final int INLINE_BYTES = 32 * 1024;

  private Payloads() {}

  public static JsonNode read(Payload payload, ArtifactStore artifacts) {
    String reference = payload.getRef();
    return parse(
        reference == null
            ? Objects.requireNonNullElse(payload.getJson(), "null")
            : new String(stored(() -> artifacts.get(reference)), UTF_8));
  }

  static Payload write(JsonNode value, boolean sensitive, ArtifactStore artifacts) {
    String text = value.isMissingNode() ? "null" : value.toString();
    byte[] bytes = text.getBytes(UTF_8);
    return sensitive || bytes.length > INLINE_BYTES || depth(value) > Limits.JSON_DEPTH
        ? new Payload(null, stored(() -> artifacts.put(bytes)))
        : new Payload(text, null);
  }

  /** The value as a later attempt will read it, so that both take the same path. */
  static JsonNode asRecorded(@Nullable JsonNode value) {
    return value == null || value.isMissingNode()
        ? NullNode.getInstance()
        : parse(value.toString());
  }

  /** An outage of the store ends the attempt, so that no agent mistakes it for a step's result. */
  static <T> T stored(Supplier<T> access) {
    try {
      return access.get();
    } catch (RuntimeException e) {
      throw AttemptAbort.failed(
          ErrorClass.TRANSIENT, "The artifact store failed: " + e.getMessage());
    }
  }

  private static JsonNode parse(String text) {
    try {
      return PlainJson.mapper().readTree(text);
    } catch (IOException e) {
      throw new StepException(
          ErrorClass.SEMANTIC, "The value cannot be journalled: " + e.getMessage());
    }
  }

  private static int depth(JsonNode value) {
    return value.isContainerNode()
        ? 1 + value.valueStream().mapToInt(Payloads::depth).max().orElse(0)
        : 0;
  }
}
