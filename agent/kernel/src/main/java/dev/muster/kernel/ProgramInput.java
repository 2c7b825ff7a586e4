package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.models.WireRequest;

/** What can be told of the input of a program's request without knowing its format well. */
final class ProgramInput {
  private static final int TEMPLATE_TOKENS = 200;
  private static final int IMAGE_TOKENS = 4800;

  private ProgramInput() {}

  /**
   * The most that the input should be charged. What the request only points to may fill a window.
   */
  static long tokens(WireRequest request, int window) {
    long tokens = TEMPLATE_TOKENS + tokens(request.body(), window);
    return request.hasStoredInput() ? Math.max(tokens, window) : tokens;
  }

  private static long tokens(JsonNode node, int window) {
    return switch (node.path("type").asText()) {
      case "image", "image_url", "input_image" -> IMAGE_TOKENS;
      case "document", "file", "input_file", "input_audio" ->
          node.findValue("url") != null || node.has("file_url")
              ? window
              : Math.min(window, TokenEstimate.of(node.toString()));
      default ->
          node.isValueNode()
              ? TokenEstimate.of(node.asText()) + 1
              : node.propertyStream().mapToLong(field -> TokenEstimate.of(field.getKey()) + 1).sum()
                  + node.valueStream().mapToLong(part -> tokens(part, window)).sum();
    };
  }

  /** Its last message, for a person who reads the trace. */
  static String last(WireRequest request) {
    JsonNode messages = request.body().path(request.body().has("messages") ? "messages" : "input");
    JsonNode last = messages.isArray() ? messages.path(messages.size() - 1) : messages;
    return Json.show(last.has("content") ? last.get("content") : last);
  }
}
