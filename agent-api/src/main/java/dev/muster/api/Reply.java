package dev.muster.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A model's answer.
 *
 * @param raw the provider's own message, sent back as it came: it may hold signed reasoning
 * @param usage null when the provider did not say, which is not the same as zero
 * @param source the vendor, format and model that {@code raw} can go back to; null if unknown
 */
public record Reply(
    String text,
    List<Call> calls,
    Finish finish,
    JsonNode raw,
    @Nullable TokenUsage usage,
    @Nullable String source) {
  public Reply(
      String text, List<Call> calls, Finish finish, JsonNode raw, @Nullable TokenUsage usage) {
    this(text, calls, finish, raw, usage, null);
  }

  /** For a provider that needs nothing of its own sent back. */
  public Reply(String text, List<Call> calls, Finish finish, @Nullable TokenUsage usage) {
    this(text, calls, finish, plain(text, calls), usage);
  }

  private static JsonNode plain(String text, List<Call> calls) {
    ObjectNode raw = JsonNodeFactory.instance.objectNode().put("text", text);
    calls.forEach(call -> raw.withArray("calls").addArray().add(call.name()).add(call.arguments()));
    return raw;
  }

  /** A tool call, with its arguments as the model wrote them, which need not be JSON. */
  public record Call(String id, String name, String arguments) {}

  /** Why the model stopped. Whether it called a tool shows in the calls alone. */
  public enum Finish {
    COMPLETE,
    TRUNCATED,
    REFUSED
  }
}
