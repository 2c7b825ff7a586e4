package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Delta;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Puts a stream's events together into the body that an unstreamed reply would have had. */
abstract class ReplyStream {
  final ObjectNode body = JsonNodeFactory.instance.objectNode();

  private final IdentityHashMap<ObjectNode, Map<String, StringBuilder>> texts =
      new IdentityHashMap<>();
  private final Consumer<Delta> deltas;
  private Consumer<String> observer = data -> {};
  private boolean begun;

  ReplyStream(Consumer<Delta> deltas) {
    this.deltas = deltas;
  }

  /** Takes the next event, and says whether it was the last. Unknown ones are ignored. */
  abstract boolean accept(JsonNode event);

  /** Has each event's data shown as it came, once it has been accepted. */
  final void observe(Consumer<String> events) {
    observer = events;
  }

  final void accepted(String data) {
    observer.accept(data);
  }

  /** Whether the provider has said how the reply ended. */
  abstract boolean isWhole();

  /** Whether the model has written anything, which the provider may bill. */
  final boolean hasBegun() {
    return begun;
  }

  ObjectNode assemble() {
    texts.forEach((node, fields) -> fields.forEach((key, text) -> node.put(key, text.toString())));
    return body;
  }

  /** Adds to a text, which the node holds only once the reply is assembled. */
  final void append(ObjectNode node, String field, String piece) {
    begin();
    texts
        .computeIfAbsent(node, unused -> new HashMap<>())
        .computeIfAbsent(field, unused -> new StringBuilder(node.path(field).asText("")))
        .append(piece);
  }

  final void begin() {
    begun = true;
  }

  final void show(Delta.Kind kind, JsonNode piece) {
    if (piece.isTextual() && !piece.asText().isEmpty()) {
      begin();
      deltas.accept(new Delta(kind, piece.asText()));
    }
  }

  /** Copies the fields that have a value. */
  static void overwrite(ObjectNode target, JsonNode source) {
    source.forEachEntry(
        (field, value) -> {
          if (!value.isNull()) {
            target.set(field, value);
          }
        });
  }
}
