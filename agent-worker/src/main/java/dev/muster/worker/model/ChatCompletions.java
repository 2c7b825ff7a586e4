package dev.muster.worker.model;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.worker.model.Reply.Finish;
import java.util.ArrayList;
import java.util.List;

/** OpenAI's Chat Completions format, which most other servers also speak. */
record ChatCompletions(String model, String maxTokensField) implements Dialect {
  @Override
  public String path() {
    return "/chat/completions";
  }

  @Override
  public ObjectNode request(Prompt prompt) {
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    body.put("model", model).put(maxTokensField, prompt.maxOutputTokens());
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
    messages.addObject().put("role", "system").put("content", prompt.system());
    for (Prompt.Message message : prompt.messages()) {
      switch (message) {
        case Prompt.User user -> addUser(messages, user.text());
        case Prompt.Exchange exchange -> {
          messages.add(exchange.reply().raw());
          for (Prompt.Result result : exchange.results()) {
            messages
                .addObject()
                .put("role", "tool")
                .put("tool_call_id", result.callId())
                .put("content", result.content());
          }
        }
      }
    }
    return body;
  }

  /** Many open models' chat templates refuse two user turns in a row. */
  private static void addUser(ArrayNode messages, String text) {
    if (messages.get(messages.size() - 1) instanceof ObjectNode last
        && last.path("role").asText().equals("user")) {
      last.put("content", last.path("content").asText() + "\n\n" + text);
    } else {
      messages.addObject().put("role", "user").put("content", text);
    }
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
    Finish finish =
        switch (choice.path("finish_reason").asText("")) {
          case "length" -> Finish.TRUNCATED;
          case "content_filter" -> Finish.REFUSED;
          default -> refusal.isEmpty() ? Finish.COMPLETE : Finish.REFUSED;
        };
    return new Reply(
        text,
        calls,
        finish,
        message,
        Dialect.openAiUsage(body.path("usage"), "prompt_tokens", "completion_tokens"));
  }

  private static String text(JsonNode content) {
    return content.isArray()
        ? content.valueStream().map(part -> part.path("text").asText("")).collect(joining())
        : content.asText("");
  }
}
