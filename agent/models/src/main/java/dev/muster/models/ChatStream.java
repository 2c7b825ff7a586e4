package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Delta;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/** A Chat Completions stream. Fields that a server adds of its own are kept, to be sent back. */
final class ChatStream extends ReplyStream {
  /** Some servers repeat these in every chunk. Any other text comes in pieces. */
  private static final Set<String> WHOLE =
      Set.of("role", "id", "type", "name", "format", "channel", "signature", "thought_signature");

  private final ObjectNode choice = body.putArray("choices").addObject();
  private final ObjectNode message =
      choice.putObject("message").put("role", "assistant").putNull("content");
  private final Map<Integer, ObjectNode> calls = new HashMap<>();

  ChatStream(Consumer<Delta> deltas) {
    super(deltas);
  }

  @Override
  boolean accept(JsonNode event) {
    if (event.path("usage").isObject()) {
      overwrite(body.withObjectProperty("usage"), event.get("usage"));
    }
    JsonNode chunk = event.path("choices").path(0);
    if (chunk.path("delta") instanceof ObjectNode delta) {
      delta.put("content", ChatCompletions.text(delta.path("content")));
      show(Delta.Kind.TEXT, delta.path("content"));
      show(Delta.Kind.TEXT, delta.path("refusal"));
      delta.path("tool_calls").forEach(this::addToCall);
      merge(message, delta.without("tool_calls"));
    }
    if (!chunk.path("finish_reason").asText("").isEmpty()) {
      choice.set("finish_reason", chunk.get("finish_reason"));
    }
    // The usage comes after the stop reason, so only the end of the stream ends the reading.
    return false;
  }

  @Override
  boolean isWhole() {
    return choice.has("finish_reason");
  }

  /** Some servers give all calls one index or none, and then a new id or name tells them apart. */
  private void addToCall(JsonNode piece) {
    if (!(piece instanceof ObjectNode fields)) {
      return;
    }
    int index = piece.path("index").asInt();
    String id = piece.path("id").asText("");
    boolean named = !piece.at("/function/name").asText("").isEmpty();
    ObjectNode call = calls.get(index);
    boolean another =
        call != null && (id.isEmpty() ? !piece.has("index") : !id.equals(call.path("id").asText()));
    if (call == null || (named && another)) {
      call = message.withArrayProperty("tool_calls").addObject().put("type", "function");
      calls.put(index, call);
    }
    if (call.at("/function/name").asText("").isEmpty()) {
      show(Delta.Kind.CALL, piece.at("/function/name"));
    }
    show(Delta.Kind.ARGUMENTS, piece.at("/function/arguments"));
    merge(call, fields.without("index"));
  }

  private void merge(ObjectNode target, JsonNode piece) {
    piece.forEachEntry(
        (field, value) -> {
          JsonNode held = target.path(field);
          if (value.isNull() || (value.isTextual() && value.asText().isEmpty())) {
            target.putIfAbsent(field, value);
          } else if (value.isTextual() && !WHOLE.contains(field)) {
            append(target, field, value.asText());
          } else if (value.isObject()) {
            merge(held instanceof ObjectNode object ? object : target.putObject(field), value);
          } else if (value.isArray()) {
            ArrayNode list = held instanceof ArrayNode array ? array : target.putArray(field);
            value.forEach(element -> addToList(list, element));
          } else {
            target.set(field, value);
          }
        });
  }

  /** An element with the index and type of the one before it continues that one. */
  private void addToList(ArrayNode list, JsonNode element) {
    if (list.path(list.size() - 1) instanceof ObjectNode last
        && element.has("index")
        && !element.has("data")
        && last.path("index").equals(element.path("index"))
        && last.path("type").equals(element.path("type"))) {
      merge(last, element);
    } else {
      list.add(element);
    }
  }
}
