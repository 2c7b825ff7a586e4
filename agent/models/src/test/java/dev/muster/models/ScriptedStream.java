package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;

/** Takes a whole reply apart into the events that each provider would stream for it. */
final class ScriptedStream {
  private final List<ObjectNode> events = new ArrayList<>();

  private ScriptedStream() {}

  /** Each event as it goes on the wire. */
  static List<String> of(Provider provider, JsonNode reply) {
    var stream = new ScriptedStream();
    switch (provider) {
      case OPENAI -> stream.chat(reply);
      case OPENAI_RESPONSES -> stream.responses(reply.deepCopy());
      case ANTHROPIC -> stream.messages(reply);
    }
    List<String> wire = new ArrayList<>();
    for (ObjectNode event : stream.events) {
      String name = event.has("type") ? "event: " + event.get("type").asText() + "\n" : "";
      wire.add(name + "data: " + event + "\n\n");
    }
    if (provider == Provider.OPENAI) {
      wire.add("data: [DONE]\n\n");
    }
    return wire;
  }

  private void chat(JsonNode reply) {
    JsonNode message = reply.at("/choices/0/message");
    choice().putObject("delta").put("role", "assistant").put("content", "");
    for (String field : List.of("reasoning_content", "content")) {
      halves(message.path(field)).forEach(half -> choice().putObject("delta").put(field, half));
    }
    int index = 0;
    for (JsonNode call : message.path("tool_calls")) {
      call(index)
          .put("id", call.path("id").asText())
          .put("type", "function")
          .putObject("function")
          .put("name", call.at("/function/name").asText())
          .put("arguments", "");
      for (String half : halves(call.at("/function/arguments"))) {
        call(index).putObject("function").put("arguments", half);
      }
      index++;
    }
    choice().put("finish_reason", reply.at("/choices/0/finish_reason").asText()).putObject("delta");
    chunk().<ObjectNode>set("usage", reply.get("usage")).putArray("choices");
  }

  private ObjectNode chunk() {
    return event().put("object", "chat.completion.chunk");
  }

  private ObjectNode choice() {
    return chunk().putArray("choices").addObject().put("index", 0).putNull("finish_reason");
  }

  private ObjectNode call(int index) {
    return choice().putObject("delta").putArray("tool_calls").addObject().put("index", index);
  }

  private void responses(ObjectNode reply) {
    event("response.created").putObject("response").put("status", "in_progress").putArray("output");
    int index = 0;
    for (JsonNode item : reply.path("output")) {
      ObjectNode empty = item.<ObjectNode>deepCopy().retain("type", "role", "call_id", "name");
      event("response.output_item.added").put("output_index", index).set("item", empty);
      if (item.has("content")) {
        empty.putArray("content");
        part("response.content_part.added", index)
            .putObject("part")
            .put("type", "output_text")
            .put("text", "");
      } else if (item.has("arguments")) {
        empty.put("arguments", "");
      }
      for (String half : halves(item.at("/content/0/text"))) {
        part("response.output_text.delta", index).put("delta", half);
      }
      for (String half : halves(item.path("arguments"))) {
        event("response.function_call_arguments.delta")
            .put("output_index", index)
            .put("delta", half);
      }
      event("response.output_item.done").put("output_index", index++).set("item", item);
    }
    event("response." + reply.path("status").asText()).set("response", reply);
  }

  private ObjectNode part(String type, int index) {
    return event(type).put("output_index", index).put("content_index", 0);
  }

  private void messages(JsonNode reply) {
    ObjectNode start = event("message_start").putObject("message").put("role", "assistant");
    start.putNull("stop_reason").putArray("content");
    start
        .putObject("usage")
        .put("output_tokens", 1)
        .set("input_tokens", reply.at("/usage").get("input_tokens"));
    event("ping");
    int index = 0;
    for (JsonNode block : reply.path("content")) {
      ObjectNode empty = block.<ObjectNode>deepCopy().retain("type", "id", "name");
      event("content_block_start").put("index", index).set("content_block", empty);
      for (String field : List.of("text", "thinking")) {
        if (block.has(field)) {
          empty.put(field, "");
        }
        for (String half : halves(block.path(field))) {
          delta(index, field + "_delta").put(field, half);
        }
      }
      if (block.has("signature")) {
        delta(index, "signature_delta").set("signature", block.get("signature"));
      } else if (block.has("input")) {
        empty.putObject("input");
        for (String half : halves(block.get("input"))) {
          delta(index, "input_json_delta").put("partial_json", half);
        }
      }
      event("content_block_stop").put("index", index++);
    }
    ObjectNode end = event("message_delta");
    end.putObject("delta").set("stop_reason", reply.get("stop_reason"));
    end.putObject("usage")
        .putNull("input_tokens")
        .set("output_tokens", reply.at("/usage").get("output_tokens"));
    event("message_stop");
  }

  private ObjectNode delta(int index, String type) {
    return event("content_block_delta").put("index", index).putObject("delta").put("type", type);
  }

  private ObjectNode event(String type) {
    return event().put("type", type);
  }

  private ObjectNode event() {
    events.add(JsonNodeFactory.instance.objectNode());
    return events.getLast();
  }

  private static List<String> halves(JsonNode value) {
    String text = value.isContainerNode() ? value.toString() : value.asText("");
    int middle = text.offsetByCodePoints(0, text.codePointCount(0, text.length()) / 2);
    return text.isEmpty() ? List.of() : List.of(text.substring(0, middle), text.substring(middle));
  }
}
