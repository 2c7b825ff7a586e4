package dev.muster.worker.model;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One entry of the {@code models} section.
 *
 * @param contextTokens what one call may hold, the reply included
 * @param images whether the model can see pictures
 * @param fallback other entries to go on with, in this order, while this model is down
 * @param options further fields for the request's body, such as a temperature
 */
public record ModelConfig(
    Provider provider,
    String name,
    URI baseUrl,
    @Nullable String apiKeyEnv,
    @Nullable String lane,
    @Nullable Price price,
    Integer contextTokens,
    Integer maxOutputTokens,
    String maxTokensField,
    Duration timeout,
    Boolean images,
    List<String> fallback,
    Map<String, JsonNode> options) {
  private static final int DEFAULT_CONTEXT_TOKENS = 100_000;
  private static final int DEFAULT_OUTPUT_TOKENS = 4096;
  private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(5);
  private static final Set<String> OWN_FIELDS =
      Set.of(
          "model",
          "messages",
          "input",
          "system",
          "instructions",
          "tools",
          "stream",
          "n",
          "max_tokens",
          "max_completion_tokens",
          "max_output_tokens");

  public ModelConfig {
    require(provider != null, "provider is missing: use openai, openai-responses or anthropic");
    require(
        name != null && !name.isBlank(), "name is missing: give the provider's name for the model");
    baseUrl = requireNonNullElse(baseUrl, URI.create(provider.vendorUrl()));
    require(
        baseUrl.getHost() != null && String.valueOf(baseUrl.getScheme()).matches("https?"),
        "base_url must be an http or https address, such as http://127.0.0.1:8080/v1");
    require(
        baseUrl.getUserInfo() == null && baseUrl.getQuery() == null,
        "base_url cannot hold a password or a query; a key goes in the variable that api_key_env names");
    require(
        apiKeyEnv == null || apiKeyEnv.matches("[A-Za-z_]\\w*"),
        "api_key_env is the name of an environment variable, not the key itself");
    boolean vendor = baseUrl.getHost().equals(URI.create(provider.vendorUrl()).getHost());
    require(
        !vendor || apiKeyEnv != null,
        "give api_key_env for " + baseUrl + ", or the base_url of a local server");
    contextTokens = requireNonNullElse(contextTokens, DEFAULT_CONTEXT_TOKENS);
    maxOutputTokens =
        requireNonNullElse(maxOutputTokens, Math.min(DEFAULT_OUTPUT_TOKENS, contextTokens / 4));
    require(
        maxOutputTokens > 0 && maxOutputTokens < contextTokens,
        "max_output_tokens must be above 0 and below context_tokens");
    require(
        maxTokensField == null || provider == Provider.OPENAI,
        "max_tokens_field only applies to the provider openai");
    // OpenAI refuses the older field for some models; other servers ignore the newer one silently.
    maxTokensField =
        requireNonNullElse(maxTokensField, vendor ? "max_completion_tokens" : "max_tokens");
    require(
        maxTokensField.matches("max(_completion)?_tokens"),
        "max_tokens_field is max_tokens or max_completion_tokens");
    timeout = requireNonNullElse(timeout, DEFAULT_TIMEOUT);
    require(timeout.isPositive(), "timeout must be above 0");
    images = requireNonNullElse(images, false);
    fallback = requireNonNullElse(fallback, List.of());
    options = requireNonNullElse(options, Map.of());
    for (String field : options.keySet()) {
      require(
          !OWN_FIELDS.contains(field),
          "options cannot set '" + field + "', which Muster sets itself");
    }
  }

  Dialect dialect() {
    return switch (provider) {
      case OPENAI -> new ChatCompletions(name, maxTokensField);
      case OPENAI_RESPONSES -> new Responses(name);
      case ANTHROPIC -> new AnthropicMessages(name);
    };
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }
}
