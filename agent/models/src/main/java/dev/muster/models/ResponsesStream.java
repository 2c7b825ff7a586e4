package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import dev.muster.api.Delta;
import java.util.function.Consumer;

/** A Responses stream, whose last event holds the whole reply. */
final class ResponsesStream extends ReplyStream {
  private final ArrayNode items = body.arrayNode();

  ResponsesStream(Consumer<Delta> deltas) {
    super(deltas);
  }

  @Override
  boolean accept(JsonNode event) {
    String type = event.path("type").asText();
    switch (type) {
      case "response.output_text.delta", "response.refusal.delta" ->
          show(Delta.Kind.TEXT, event.path("delta"));
      case "response.function_call_arguments.delta" ->
          show(Delta.Kind.ARGUMENTS, event.path("delta"));
      case "response.output_item.added" -> {
        begin();
        show(Delta.Kind.CALL, event.at("/item/name"));
      }
      case "response.output_item.done" -> items.add(event.path("item"));
      case "response.completed", "response.incomplete", "response.failed" -> {
        body.put("status", type.substring("response.".length()));
        overwrite(body, event.path("response"));
        // Some servers do not repeat the items that they have sent.
        if (body.path("output").isEmpty()) {
          body.set("output", items);
        }
      }
      default -> {}
    }
    return isWhole();
  }

  @Override
  boolean isWhole() {
    return body.has("status");
  }
}
