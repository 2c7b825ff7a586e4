package dev.muster.worker.kind.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.worker.model.Prompt;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.function.Function;
import org.yaml.snakeyaml.Yaml;

/**
 * A tool that works on the kernel's state. Its handler runs again in every resume.
 *
 * @param handler throws {@link Refusal} for a call that it will not carry out
 */
record OwnTool(Prompt.Function function, Use use, Function<JsonNode, Answer> handler) {
  private static final JsonNode DEFINITIONS = definitions();

  /** When a tool may be called. */
  enum Use {
    /** Only while acting. */
    ACTS,
    /** Like {@link #ACTS}, and the same arguments can give a new result each time. */
    WAITS,
    /** While planning too. */
    READS,
    /** In the wrap-up too. */
    RECORDS
  }

  /** What the model is told, and whether the task is any further for it. */
  record Answer(String text, boolean news) {}

  /** Takes the description and schema from own-tools.yaml. */
  static OwnTool named(String name, Use use, Function<JsonNode, Answer> handler) {
    JsonNode definition = DEFINITIONS.required(name);
    return new OwnTool(
        new Prompt.Function(
            name, definition.path("description").asText(), definition.path("input")),
        use,
        handler);
  }

  static boolean isReserved(String name) {
    return DEFINITIONS.has(name);
  }

  OwnTool describedAs(String description) {
    return new OwnTool(
        new Prompt.Function(function.name(), description, function.input()), use, handler);
  }

  private static JsonNode definitions() {
    try (InputStream in = OwnTool.class.getResourceAsStream("own-tools.yaml")) {
      // Jackson's own YAML reader does not resolve the anchors that share schemas between tools.
      return Json.write(new Yaml().<Map<String, Object>>load(in));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
