package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Prompt;
import java.util.Set;
import java.util.function.Function;

/**
 * A tool that works on the kernel's state. Its handler runs again in every resume.
 *
 * @param handler throws {@link Refusal} for a call that it will not carry out
 */
record OwnTool(Prompt.Function function, Use use, Function<JsonNode, Answer> handler) {
  private static final JsonNode DEFINITIONS = PromptTexts.load("own-tools.yaml");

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
    return new OwnTool(function(name, DEFINITIONS.required(name)), use, handler);
  }

  /** Another description of the same tool. */
  static Prompt.Function function(String name, String variant) {
    return function(name, DEFINITIONS.required(name).required(variant));
  }

  private static Prompt.Function function(String name, JsonNode definition) {
    return new Prompt.Function(
        name, definition.path("description").asText(), definition.path("input"));
  }

  /** Whether a call may change what other calls find. Reports and notes stay inside the task. */
  boolean hasEffect() {
    return use != Use.READS && !Set.of("report", "note").contains(function.name());
  }

  static boolean isReserved(String name) {
    return DEFINITIONS.has(name);
  }

  OwnTool describedAs(String description) {
    return new OwnTool(
        new Prompt.Function(function.name(), description, function.input()), use, handler);
  }
}
