package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.ModelException;
import dev.muster.api.Reply.Finish;
import dev.muster.schemas.common.Spelling;
import java.util.Locale;

/** Reads why a model stopped. Providers add reasons, so only known ones count as an ending. */
final class StopReasons {
  private StopReasons() {}

  /**
   * Reads the field that holds the reason. A server that has no such field sends whole replies.
   *
   * @throws ModelException if the reply was broken off
   */
  static Finish finish(JsonNode reason) {
    if (reason.isMissingNode()) {
      return Finish.COMPLETE;
    }
    // Gemini puts details after a colon.
    return switch (reason.asText().toLowerCase(Locale.ROOT).replaceFirst(":.*", "")) {
      case "stop",
          "tool_calls",
          "function_call",
          "completed",
          "end_turn",
          "tool_use",
          "stop_sequence",
          "eos",
          "eos_token" ->
          Finish.COMPLETE;
      case "length",
          "max_tokens",
          "max_output_tokens",
          "model_length",
          "model_context_window_exceeded",
          "pause_turn" ->
          Finish.TRUNCATED;
      case "content_filter", "refusal" -> Finish.REFUSED;
      default ->
          throw new ModelException(
              ModelException.Kind.LOST,
              "the provider broke its reply off, with "
                  + (reason.isNull()
                      ? "no stop reason"
                      : "the stop reason " + Spelling.quote(reason.asText())));
    };
  }
}
