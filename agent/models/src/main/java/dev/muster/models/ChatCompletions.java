package dev.muster.models;

import static java.util.stream.Collectors.joining;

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
import java.util.function.Consumer;

/** OpenAI's Chat Completions format, which most other servers also speak. */
record ChatCompletions(String model, String maxTokensField, Vendor vendor) implements Dialect {
  @Override
  public String path() {
    return "/chat/completions";
  }

  @Override
  public OutputFormat.Rules rules() {
    return OutputFormat.Rules.OPENAI;
  }

  @Override
  public ReplyStream stream(Consumer<Delta> deltas) {
    return new ChatStream(deltas);
  }

  @Override
  public ObjectNode request(Prompt prompt, boolean streamed) {
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    body.put("model", model).put(maxTokensField, prompt.maxOutputTokens());
    if (streamed) {
      body.put("stream", true).putObject("stream_options").put("include_usage", true);
    }
    if (prompt.outputSchema() != null) {
      body.putObject("response_format")
          .put("type", "json_schema")
          .putObject("json_schema")
          .put("name", "output")
          .put("strict", true)
          .set("schema", prompt.outputSchema());
    }
    for (Prompt.Function tool : prompt.tools()) {
      body.withArrayProperty("tools")
          .addObject()
          .put("type", "function")
          .putObject("function")
          .put("name", tool.name())
          .put("description", tool.description())
          .set("parameters", tool.input());
    }
    ArrayNode messages = body.putArray("messages");
    if (!prompt.system().isEmpty()) {
      messages.addObject().put("role", "system").put("content", prompt.system());
    }
    for (Prompt.Message message : prompt.messages()) {
      switch (message) {
        case Prompt.User user -> addUser(messages, user.text(), user.images());
        case Prompt.Exchange exchange -> addExchange(messages, exchange);
      }
    }
    return body;
  }

  private static void addExchange(ArrayNode messages, Prompt.Exchange exchange) {
    messages.add(exchange.reply().raw());
    for (Prompt.Result result : exchange.results()) {
      messages
          .addObject()
          .put("role", "tool")
          .put("tool_call_id", result.callId())
          .put("content", result.content());
    }
    // A tool's message holds only text, and nothing may come between those of one reply.
    for (Prompt.Result result : exchange.results()) {
      if (!result.images().isEmpty()) {
        addUser(messages, "From the result of " + result.callId() + ":", result.images());
      }
    }
  }

  /** Many open models' chat templates refuse two user turns in a row, or a list of parts. */
  private static void addUser(ArrayNode messages, String text, List<Prompt.Image> images) {
    ObjectNode user =
        messages.path(messages.size() - 1) instanceof ObjectNode last
                && last.path("role").asText().equals("user")
            ? last
            : messages.addObject().put("role", "user");
    JsonNode before = user.path("content");
    String joined = before.isTextual() ? before.asText() + "\n\n" + text : text;
    if (images.isEmpty() && !before.isArray()) {
      user.put("content", joined);
      return;
    }
    ArrayNode parts = before instanceof ArrayNode list ? list : user.putArray("content");
    parts.addObject().put("type", "text").put("text", joined);
    for (Prompt.Image image : images) {
      parts
          .addObject()
          .put("type", "image_url")
          .putObject("image_url")
          .put("url", Dialect.dataUrl(image));
    }
  }

  @Override
  public boolean isOwn(JsonNode raw) {
    return raw.isObject();
  }

  @Override
  public JsonNode turn(String text, List<Reply.Call> calls) {
    ObjectNode message =
        JsonNodeFactory.instance.objectNode().put("role", "assistant").put("content", text);
    for (Reply.Call call : calls) {
      ObjectNode entry =
          message
              .withArrayProperty("tool_calls")
              .addObject()
              .put("id", call.id())
              .put("type", "function");
      entry.putObject("function").put("name", call.name()).put("arguments", call.arguments());
      if (vendor == Vendor.GOOGLE) {
        // Gemini refuses an unsigned call, and has this value for those of other models.
        entry
            .withObject("/extra_content/google")
            .put("thought_signature", "skip_thought_signature_validator");
      }
    }
    return message;
  }

  @Override
  public Reply reply(JsonNode body, CallIds ids) {
    JsonNode choice = body.path("choices").path(0);
    if (!(choice.path("message") instanceof ObjectNode message)) {
      throw new ModelException(ModelException.Kind.EMPTY, "the reply holds no message");
    }
    List<Reply.Call> calls = new ArrayList<>();
    for (JsonNode node : message.path("tool_calls")) {
      if (node instanceof ObjectNode call && call.path("function") instanceof ObjectNode function) {
        String arguments = Dialect.arguments(function.path("arguments"));
        function.put("arguments", Dialect.replayable(arguments));
        calls.add(
            new Reply.Call(ids.claim(call, "id"), function.path("name").asText(""), arguments));
      }
    }
    String refusal = message.path("refusal").asText("");
    String text = refusal.isEmpty() ? text(message.path("content")) : refusal;
    if (calls.isEmpty()) {
      // As input, a message may have neither an empty list of calls nor null content.
      message.remove("tool_calls");
      message.set(
          "content", message.hasNonNull("content") ? message.get("content") : TextNode.valueOf(""));
    }
    Finish finish = StopReasons.finish(choice.path("finish_reason"));
    return new Reply(
        text,
        calls,
        refusal.isEmpty() ? finish : Finish.REFUSED,
        message,
        Dialect.openAiUsage(body.path("usage"), "prompt_tokens", "completion_tokens"));
  }

  static String text(JsonNode content) {
    return content.isArray()
        ? content.valueStream().map(part -> part.path("text").asText("")).collect(joining())
        : content.asText("");
  }
}
