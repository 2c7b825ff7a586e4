package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Delta;
import dev.muster.api.ModelException;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.api.Reply.Finish;
import dev.muster.models.schema.OutputFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** OpenAI's Responses format, used without server-side state so that the journal is the record. */
record Responses(String model) implements Dialect {
  /** Options of Chat Completions that have another place here. */
  private static final Map<String, String> MOVED =
      Map.of("reasoning_effort", "reasoning", "verbosity", "text");

  @Override
  public String path() {
    return "/responses";
  }

  @Override
  public OutputFormat.Rules rules() {
    return OutputFormat.Rules.OPENAI;
  }

  @Override
  public ReplyStream stream(Consumer<Delta> deltas) {
    return new ResponsesStream(deltas);
  }

  @Override
  public ObjectNode request(Prompt prompt, boolean streamed) {
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    body.put("model", model).put("max_output_tokens", prompt.maxOutputTokens());
    body.put("store", false);
    if (!prompt.system().isEmpty()) {
      body.put("instructions", prompt.system());
    }
    if (streamed) {
      body.put("stream", true);
    }
    if (prompt.outputSchema() != null) {
      body.putObject("text")
          .putObject("format")
          .put("type", "json_schema")
          .put("name", "output")
          .put("strict", true)
          .set("schema", prompt.outputSchema());
    }
    body.putArray("include").add("reasoning.encrypted_content");
    for (Prompt.Function tool : prompt.tools()) {
      // Strict mode, the default here, would make every optional argument required.
      body.withArrayProperty("tools")
          .addObject()
          .put("type", "function")
          .put("strict", false)
          .put("name", tool.name())
          .put("description", tool.description())
          .set("parameters", tool.input());
    }
    ArrayNode input = body.putArray("input");
    for (Prompt.Message message : prompt.messages()) {
      switch (message) {
        case Prompt.User user ->
            input
                .addObject()
                .put("role", "user")
                .set("content", content(user.text(), user.images()));
        case Prompt.Exchange exchange -> {
          exchange.reply().raw().forEach(input::add);
          for (Prompt.Result result : exchange.results()) {
            input
                .addObject()
                .put("type", "function_call_output")
                .put("call_id", result.callId())
                .set("output", content(result.content(), result.images()));
          }
        }
      }
    }
    return body;
  }

  private static JsonNode content(String text, List<Prompt.Image> images) {
    if (images.isEmpty()) {
      return TextNode.valueOf(text);
    }
    ArrayNode parts = JsonNodeFactory.instance.arrayNode();
    parts.addObject().put("type", "input_text").put("text", text);
    for (Prompt.Image image : images) {
      parts
          .addObject()
          .put("type", "input_image")
          .put("detail", "auto")
          .put("image_url", Dialect.dataUrl(image));
    }
    return parts;
  }

  @Override
  public ObjectNode options(Map<String, JsonNode> options) {
    ObjectNode fields = Dialect.super.options(options).deepCopy();
    MOVED.forEach(
        (option, place) -> {
          if (fields.has(option)) {
            fields
                .withObjectProperty(place)
                .set(option.replace(place + "_", ""), fields.remove(option));
          }
        });
    return fields;
  }

  @Override
  public boolean isOwn(JsonNode raw) {
    return raw.isArray()
        && raw.valueStream()
            .anyMatch(item -> item.path("type").asText().matches("message|function_call"));
  }

  @Override
  public JsonNode turn(String text, List<Reply.Call> calls) {
    ArrayNode items = JsonNodeFactory.instance.arrayNode();
    if (!text.isEmpty()) {
      items
          .addObject()
          .put("type", "message")
          .put("role", "assistant")
          .putArray("content")
          .addObject()
          .put("type", "output_text")
          .put("text", text);
    }
    for (Reply.Call call : calls) {
      items
          .addObject()
          .put("type", "function_call")
          .put("call_id", call.id())
          .put("name", call.name())
          .put("arguments", call.arguments());
    }
    return items;
  }

  @Override
  public Reply reply(JsonNode body, CallIds ids) {
    Finish finish = finish(body);
    if (!(body.path("output") instanceof ArrayNode output)) {
      throw new ModelException(ModelException.Kind.EMPTY, "the reply holds no output");
    }
    StringBuilder text = new StringBuilder();
    List<Reply.Call> calls = new ArrayList<>();
    boolean refused = false;
    for (JsonNode item : output) {
      String type = item.path("type").asText();
      if (type.equals("function_call") && item instanceof ObjectNode call) {
        String arguments = Dialect.arguments(call.path("arguments"));
        call.put("arguments", Dialect.replayable(arguments));
        calls.add(
            new Reply.Call(ids.claim(call, "call_id"), call.path("name").asText(""), arguments));
      } else if (type.equals("message")) {
        for (JsonNode part : item.path("content")) {
          refused |= part.hasNonNull("refusal");
          text.append(part.path("text").asText("")).append(part.path("refusal").asText(""));
        }
      }
    }
    // The API refuses a reasoning item without the item that followed it, as in a cut reply.
    while (output.path(output.size() - 1).path("type").asText().equals("reasoning")) {
      output.remove(output.size() - 1);
    }
    return new Reply(
        text.toString(),
        calls,
        refused ? Finish.REFUSED : finish,
        output,
        Dialect.openAiUsage(body.path("usage"), "input_tokens", "output_tokens"));
  }

  private static Finish finish(JsonNode body) {
    if (!body.path("status").asText().equals("incomplete")) {
      return StopReasons.finish(body.path("status"));
    }
    JsonNode reason = body.at("/incomplete_details/reason");
    return reason.isTextual() && StopReasons.finish(reason) == Finish.REFUSED
        ? Finish.REFUSED
        : Finish.TRUNCATED;
  }
}
