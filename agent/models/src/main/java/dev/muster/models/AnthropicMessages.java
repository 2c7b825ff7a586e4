package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Delta;
import dev.muster.api.ModelException;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.api.Reply.Finish;
import dev.muster.api.TokenUsage;
import dev.muster.models.schema.OutputFormat;
import dev.muster.schemas.json.PlainJson;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Anthropic's Messages format. */
record AnthropicMessages(String model) implements Dialect {
  static final String VERSION = "2023-06-01";

  @Override
  public String path() {
    return "/messages";
  }

  @Override
  public OutputFormat.Rules rules() {
    return OutputFormat.Rules.ANTHROPIC;
  }

  @Override
  public ReplyStream stream(Consumer<Delta> deltas) {
    return new MessagesStream(deltas);
  }

  @Override
  public ObjectNode request(Prompt prompt, boolean streamed) {
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    body.put("model", model).put("max_tokens", prompt.maxOutputTokens());
    if (streamed) {
      body.put("stream", true);
    }
    if (prompt.outputSchema() != null) {
      body.putObject("output_config")
          .putObject("format")
          .put("type", "json_schema")
          .set("schema", prompt.outputSchema());
    }
    for (Prompt.Function tool : prompt.tools()) {
      body.withArrayProperty("tools")
          .addObject()
          .put("name", tool.name())
          .put("description", tool.description())
          .set("input_schema", tool.input());
    }
    // One cache mark ends what all tasks of an agent share, the other ends this conversation.
    if (!prompt.system().isEmpty()) {
      cache(body.putArray("system").addObject().put("type", "text").put("text", prompt.system()));
    } else if (body.path("tools").path(prompt.tools().size() - 1) instanceof ObjectNode last) {
      cache(last);
    }
    cache(body);
    ArrayNode messages = body.putArray("messages");
    for (Prompt.Message message : prompt.messages()) {
      switch (message) {
        case Prompt.User user -> addBlocks(userContent(messages), user.text(), user.images());
        case Prompt.Exchange exchange -> {
          ArrayNode said = sendable(exchange.reply().raw());
          if (!said.isEmpty()) {
            messages.addObject().put("role", "assistant").set("content", said);
          }
          exchange.results().forEach(result -> addResult(userContent(messages), result));
        }
      }
    }
    return body;
  }

  /** The API refuses blank text, and thinking that nothing follows, as in a reply that was cut. */
  private static ArrayNode sendable(JsonNode raw) {
    ArrayNode blocks = JsonNodeFactory.instance.arrayNode();
    raw.valueStream()
        .filter(block -> !block.has("text") || !block.get("text").asText().isBlank())
        .forEach(blocks::add);
    while (blocks.path(blocks.size() - 1).path("type").asText().endsWith("thinking")) {
      blocks.remove(blocks.size() - 1);
    }
    return blocks;
  }

  private static void addResult(ArrayNode content, Prompt.Result result) {
    ObjectNode block =
        content.addObject().put("type", "tool_result").put("tool_use_id", result.callId());
    if (result.images().isEmpty()) {
      block.put("content", result.content());
    } else {
      addBlocks(block.putArray("content"), result.content(), result.images());
    }
    block.put("is_error", result.error());
  }

  private static void addBlocks(ArrayNode content, String text, List<Prompt.Image> images) {
    if (!text.isBlank()) {
      content.addObject().put("type", "text").put("text", text);
    }
    for (Prompt.Image image : images) {
      content
          .addObject()
          .put("type", "image")
          .putObject("source")
          .put("type", "base64")
          .put("media_type", image.mediaType())
          .put("data", Dialect.base64(image));
    }
  }

  private static void cache(ObjectNode upTo) {
    upTo.putObject("cache_control").put("type", "ephemeral");
  }

  /** All results of a reply, and the text after them, must share one user message. */
  private static ArrayNode userContent(ArrayNode messages) {
    JsonNode last = messages.path(messages.size() - 1);
    JsonNode user =
        last.path("role").asText().equals("user") ? last : messages.addObject().put("role", "user");
    return user.withArrayProperty("content");
  }

  @Override
  public boolean isOwn(JsonNode raw) {
    return raw.isArray()
        && raw.valueStream()
            .anyMatch(block -> block.path("type").asText().matches("text|tool_use"));
  }

  @Override
  public JsonNode turn(String text, List<Reply.Call> calls) {
    ArrayNode content = JsonNodeFactory.instance.arrayNode();
    addBlocks(content, text, List.of());
    for (Reply.Call call : calls) {
      content
          .addObject()
          .put("type", "tool_use")
          .put("id", call.id())
          .put("name", call.name())
          .set("input", PlainJson.parse(call.arguments()));
    }
    return content;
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
    Finish finish = StopReasons.finish(body.path("stop_reason"));
    return new Reply(text.toString(), calls, finish, content, usage(body.path("usage")));
  }

  private static @Nullable TokenUsage usage(JsonNode usage) {
    long read = usage.path("cache_read_input_tokens").asLong();
    long written = usage.path("cache_creation_input_tokens").asLong();
    long input = usage.path("input_tokens").asLong() + read + written;
    return input <= 0 || !usage.hasNonNull("output_tokens")
        ? null
        : new TokenUsage(input, usage.path("output_tokens").asLong(), read, written);
  }
}
