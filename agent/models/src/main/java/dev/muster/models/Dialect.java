package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Delta;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.api.TokenUsage;
import dev.muster.models.schema.OutputFormat;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One provider's wire format, as pure functions. */
interface Dialect {
  String path();

  OutputFormat.Rules rules();

  /** Writes a prompt that {@link Requests} has fitted to the model. */
  ObjectNode request(Prompt prompt, boolean streamed);

  /** The user's options as fields of a request. */
  default ObjectNode options(Map<String, JsonNode> options) {
    return JsonNodeFactory.instance.objectNode().setAll(options);
  }

  ReplyStream stream(Consumer<Delta> deltas);

  Reply reply(JsonNode body, CallIds ids);

  /** Whether a raw message has the shape of this format. */
  boolean isOwn(JsonNode raw);

  /** The raw message of a reply that had only this text and these calls. */
  JsonNode turn(String text, List<Reply.Call> calls);

  static String base64(Prompt.Image image) {
    return Base64.getEncoder().encodeToString(image.bytes().get());
  }

  static String dataUrl(Prompt.Image image) {
    return "data:" + image.mediaType() + ";base64," + base64(image);
  }

  /** The arguments of a call as text. Some servers send an object where the contract says text. */
  static String arguments(JsonNode value) {
    String text = value.isContainerNode() ? value.toString() : value.asText("");
    return text.isBlank() ? "{}" : text;
  }

  /** Servers refuse a history that holds arguments which they cannot parse themselves. */
  static String replayable(String arguments) {
    try {
      return PlainJson.parse(arguments).isObject() ? arguments : "{}";
    } catch (InvalidInputException e) {
      return "{}";
    }
  }

  /** OpenAI's two formats count alike, under different names. */
  static @Nullable TokenUsage openAiUsage(JsonNode usage, String inputField, String outputField) {
    long input = usage.path(inputField).asLong();
    // Some servers count reasoning only in the total.
    long output =
        Math.max(usage.path(outputField).asLong(), usage.path("total_tokens").asLong() - input);
    JsonNode details = usage.path(inputField + "_details");
    return input <= 0 || !usage.hasNonNull(outputField)
        ? null
        : new TokenUsage(
            input,
            output,
            details.path("cached_tokens").asLong(),
            details.path("cache_write_tokens").asLong());
  }
}
