package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Delta;
import dev.muster.schemas.json.PlainJson;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A stream of Anthropic's Messages format. */
final class MessagesStream extends ReplyStream {
  private static final String ARGUMENTS = "partial_json";

  private final Map<Integer, ObjectNode> blocks = new TreeMap<>();
  private boolean stopped;

  MessagesStream(Consumer<Delta> deltas) {
    super(deltas);
    body.putNull("stop_reason");
  }

  @Override
  boolean accept(JsonNode event) {
    switch (event.path("type").asText()) {
      case "message_start" ->
          overwrite(body.withObjectProperty("usage"), event.at("/message/usage"));
      case "content_block_start" -> {
        begin();
        overwrite(block(event), event.path("content_block"));
        show(Delta.Kind.TEXT, event.at("/content_block/text"));
        show(Delta.Kind.CALL, event.at("/content_block/name"));
      }
      case "content_block_delta" -> add(block(event), event.path("delta"));
      case "message_delta" -> {
        overwrite(body, event.path("delta"));
        // These counts are totals so far, not increments.
        overwrite(body.withObjectProperty("usage"), event.path("usage"));
      }
      case "message_stop" -> stopped = true;
      default -> {}
    }
    return stopped;
  }

  private ObjectNode block(JsonNode event) {
    return blocks.computeIfAbsent(event.path("index").asInt(), index -> body.objectNode());
  }

  private void add(ObjectNode block, JsonNode delta) {
    show(Delta.Kind.TEXT, delta.path("text"));
    show(Delta.Kind.ARGUMENTS, delta.path(ARGUMENTS));
    delta.forEachEntry(
        (field, value) -> {
          if (field.equals("citation")) {
            block.withArrayProperty("citations").add(value);
          } else if (value.isTextual() && !field.equals("type")) {
            append(block, field, value.asText());
          }
        });
  }

  @Override
  boolean isWhole() {
    return stopped;
  }

  @Override
  ObjectNode assemble() {
    super.assemble().putArray("content").addAll(blocks.values());
    for (ObjectNode block : blocks.values()) {
      String arguments = block.path(ARGUMENTS).asText("");
      block.remove(ARGUMENTS);
      if (!arguments.isBlank()) {
        block.set("input", PlainJson.parseOrText(arguments));
      }
    }
    return body;
  }
}
