package dev.muster.models;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Reply;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Each provider's side of the wire, written apart from the code under test. */
final class ScriptedWire {
  private ScriptedWire() {}

  static String reply(Provider provider, Turn.Say say, long input, long output) {
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    ObjectNode usage =
        switch (provider) {
          case OPENAI ->
              chat(body, say).put("prompt_tokens", input).put("completion_tokens", output);
          case OPENAI_RESPONSES ->
              responses(body, say).put("input_tokens", input).put("output_tokens", output);
          case ANTHROPIC ->
              messages(body, say).put("input_tokens", input).put("output_tokens", output);
        };
    if (!say.counted()) {
      usage.removeAll();
    }
    return body.toString();
  }

  private static ObjectNode chat(ObjectNode body, Turn.Say say) {
    ObjectNode message =
        body.putArray("choices")
            .addObject()
            .put("finish_reason", say.truncated() ? "length" : "stop")
            .putObject("message")
            .put("role", "assistant")
            .put("content", say.text())
            .put("reasoning_content", "signed");
    for (Reply.Call call : say.calls()) {
      message
          .withArrayProperty("tool_calls")
          .addObject()
          .put("id", call.id())
          .put("type", "function")
          .putObject("function")
          .put("name", call.name())
          .put("arguments", call.arguments());
    }
    return body.putObject("usage");
  }

  private static ObjectNode responses(ObjectNode body, Turn.Say say) {
    ArrayNode output =
        body.put("status", say.truncated() ? "incomplete" : "completed")
            .putNull("error")
            .putArray("output");
    output.addObject().put("type", "reasoning").put("encrypted_content", "signed");
    output
        .addObject()
        .put("type", "message")
        .put("role", "assistant")
        .putArray("content")
        .addObject()
        .put("type", "output_text")
        .put("text", say.text());
    for (Reply.Call call : say.calls()) {
      output
          .addObject()
          .put("type", "function_call")
          .put("call_id", call.id())
          .put("name", call.name())
          .put("arguments", call.arguments());
    }
    return body.putObject("usage");
  }

  private static ObjectNode messages(ObjectNode body, Turn.Say say) {
    ArrayNode content =
        body.put("stop_reason", say.truncated() ? "max_tokens" : "end_turn").putArray("content");
    content.addObject().put("type", "thinking").put("thinking", "").put("signature", "signed");
    if (!say.text().isEmpty()) {
      content.addObject().put("type", "text").put("text", say.text());
    }
    for (Reply.Call call : say.calls()) {
      content
          .addObject()
          .put("type", "tool_use")
          .put("id", call.id())
          .put("name", call.name())
          .set("input", objectOrText(call.arguments()));
    }
    return body.putObject("usage");
  }

  private static JsonNode objectOrText(String arguments) {
    try {
      return PlainJson.parse(arguments);
    } catch (InvalidInputException e) {
      return TextNode.valueOf(arguments);
    }
  }

  static Turn.Raw error(Provider provider, Turn.Fault fault) {
    boolean anthropic = provider == Provider.ANTHROPIC;
    return switch (fault) {
      case RATE_LIMIT ->
          new Turn.Raw(
              429, "{\"error\":{\"type\":\"rate_limit_error\"}}", Map.of("Retry-After", "1"));
      case QUOTA ->
          Turn.raw(
              429,
              anthropic
                  ? "{'error':{'details':{'error_code':'enforced_spend_limit_reached'}}}"
                  : "{'error':{'type':'insufficient_quota'}}");
      case BAD_KEY ->
          Turn.raw(401, "{'error':{'message':'Incorrect API key: " + ScriptedServer.KEY + "'}}");
      case OVERFLOW ->
          Turn.raw(
              400,
              anthropic
                  ? "{'error':{'message':'prompt is too long: 9 > 8'}}"
                  : "{'error':{'code':'context_length_exceeded'}}");
      case OVERLOADED -> Turn.raw(anthropic ? 529 : 503, "{'error':{'type':'overloaded_error'}}");
      case STALL, DROP -> Turn.raw(200, "{'id':");
    };
  }

  /** What a real provider would refuse in a request: unpaired calls, reused ids, lost reasoning. */
  static Optional<String> violation(JsonNode request) {
    List<String> open = new ArrayList<>();
    Set<String> seen = new HashSet<>();
    for (JsonNode message : request.path(request.has("input") ? "input" : "messages")) {
      boolean assistant = message.path("role").asText().equals("assistant");
      // Calls that were made here have ids of this form, and another model's have not.
      boolean own = message.toString().contains("\"call_");
      if (assistant && own && !message.toString().contains("signed")) {
        return Optional.of("reasoning was not sent back: " + message);
      }
      List<JsonNode> parts = new ArrayList<>(List.of(message));
      message.path("content").forEach(parts::add);
      message.path("tool_calls").forEach(parts::add);
      for (JsonNode part : parts) {
        String id =
            Stream.of("id", "call_id", "tool_call_id", "tool_use_id")
                .map(field -> part.path(field).asText())
                .collect(joining());
        boolean call = part.path("type").asText().matches("function|function_call|tool_use");
        boolean prose = id.isEmpty() && (part.has("text") || part.path("content").isTextual());
        boolean fine =
            call
                ? !id.isEmpty() && seen.add(id) && open.add(id)
                : prose ? open.isEmpty() : id.isEmpty() || open.remove(id);
        if (!fine) {
          return Optional.of("calls and results do not pair at " + part);
        }
      }
    }
    return open.isEmpty() ? Optional.empty() : Optional.of("calls without results: " + open);
  }
}
