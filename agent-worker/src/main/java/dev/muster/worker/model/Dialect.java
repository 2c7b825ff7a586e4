package dev.muster.worker.model;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One provider's wire format, as pure functions. */
interface Dialect {
  String path();

  default Map<String, String> headers(@Nullable String apiKey) {
    return apiKey == null ? Map.of() : Map.of("Authorization", "Bearer " + apiKey);
  }

  ObjectNode request(Prompt prompt);

  Reply reply(JsonNode body, CallIds ids);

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
  static @Nullable Tokens openAiUsage(JsonNode usage, String inputField, String outputField) {
    long input = usage.path(inputField).asLong();
    JsonNode details = usage.path(inputField + "_details");
    return input <= 0 || !usage.hasNonNull(outputField)
        ? null
        : new Tokens(
            input,
            usage.path(outputField).asLong(),
            details.path("cached_tokens").asLong(),
            details.path("cache_write_tokens").asLong());
  }
}
