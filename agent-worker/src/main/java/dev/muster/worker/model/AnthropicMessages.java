package dev.muster.worker.model;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.worker.model.Reply.Finish;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Anthropic's Messages format. */
record AnthropicMessages(String model) implements Dialect {
  private static final String VERSION = "2023-06-01";

  @Override
  public String path() {
    return "/messages";
  }

  @Override
  public Map<String, String> headers(@Nullable String apiKey) {
    return apiKey == null
        ? Map.of("anthropic-version", VERSION)
        : Map.of("anthropic-version", VERSION, "x-api-key", apiKey);
  }

  @Override
  public ObjectNode request(Prompt prompt) {
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    body.put("model", model).put("max_tokens", prompt.maxOutputTokens());
    for (Prompt.Function tool : prompt.tools()) {
      body.withArrayProperty("tools")
          .addObject()
          .put("name", tool.name())
          .put("description", tool.description())
          .set("input_schema", tool.input());
    }
    // One cache mark ends what all tasks of an agent share, the other ends this conversation.
    cache(body.putArray("system").addObject().put("type", "text").put("text", prompt.system()));
    cache(body);
    ArrayNode messages = body.putArray("messages");
    for (Prompt.Message message : prompt.messages()) {
      switch (message) {
        case Prompt.User user -> userBlock(messages).put("type", "text").put("text", user.text());
        case Prompt.Exchange exchange -> {
          if (!exchange.reply().raw().isEmpty()) {
            messages.addObject().put("role", "assistant").set("content", exchange.reply().raw());
          }
          for (Prompt.Result result : exchange.results()) {
            userBlock(messages)
                .put("type", "tool_result")
                .put("tool_use_id", result.callId())
                .put("content", result.content())
                .put("is_error", result.error());
          }
        }
      }
    }
    return body;
  }

  private static void cache(ObjectNode upTo) {
    upTo.putObject("cache_control").put("type", "ephemeral");
  }

  /** All results of a reply, and the text after them, must share one user message. */
  private static ObjectNode userBlock(ArrayNode messages) {
    JsonNode last = messages.path(messages.size() - 1);
    JsonNode user =
        last.path("role").asText().equals("user") ? last : messages.addObject().put("role", "user");
    return user.withArrayProperty("content").addObject();
  }

  @Override
  public Reply reply(JsonNode body, CallIds ids) {
    if (!(body.path("content") instanceof ArrayNode content)) {
      throw new ModelException(ModelException.Kind.EMPTY, "the reply holds no content");
    }
    StringBuilder text = new StringBuilder();
    List<Reply.Call> calls = new ArrayList<>();
    for (JsonNode block : content) {
      if (block instanceof ObjectNode call && call.path("type").asText().equals("tool_use")) {
        calls.add(
            new Reply.Call(
                ids.claim(call, "id"),
                call.path("name").asText(""),
                Dialect.arguments(call.path("input"))));
        if (!call.path("input").isObject()) {
          call.putObject("input");
        }
      } else {
        text.append(block.path("text").asText(""));
      }
    }
    Finish finish =
        switch (body.path("stop_reason").asText("")) {
          case "max_tokens", "model_context_window_exceeded", "pause_turn" -> Finish.TRUNCATED;
          case "refusal" -> Finish.REFUSED;
          default -> Finish.COMPLETE;
        };
    return new Reply(text.toString(), calls, finish, content, usage(body.path("usage")));
  }

  private static @Nullable Tokens usage(JsonNode usage) {
    long read = usage.path("cache_read_input_tokens").asLong();
    long written = usage.path("cache_creation_input_tokens").asLong();
    long input = usage.path("input_tokens").asLong() + read + written;
    return input <= 0 || !usage.hasNonNull("output_tokens")
        ? null
        : new Tokens(input, usage.path("output_tokens").asLong(), read, written);
  }
}
