package dev.muster.models;

import static java.util.Objects.requireNonNull;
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
 * @param apiKeyCommand prints a key that expires
 * @param contextTokens what one call may hold, the reply included
 * @param timeout the longest silence of the server, before its reply or within it
 * @param images whether the model can see pictures
 * @param fallback other entries to go on with, in this order, while this model is down
 * @param options further fields for the request's body, such as a temperature; or a plugin's own
 *     settings
 */
public record ModelConfig(
    String provider,
    String name,
    @Nullable URI baseUrl,
    @Nullable String apiKeyEnv,
    @Nullable List<String> apiKeyCommand,
    Map<String, String> headers,
    @Nullable String lane,
    @Nullable Price price,
    Integer contextTokens,
    Integer maxOutputTokens,
    @Nullable String maxTokensField,
    Boolean stream,
    Duration timeout,
    Boolean images,
    List<String> fallback,
    Map<String, JsonNode> options) {
  /** A limit on the reply that nearly every server takes. The default gives way down to it. */
  static final int MODEST_OUTPUT_TOKENS = 4096;

  private static final int DEFAULT_CONTEXT_TOKENS = 100_000;
  private static final int DEFAULT_OUTPUT_TOKENS = 16_000;
  private static final Duration DEFAULT_TIMEOUT = Duration.ofMinutes(5);
  private static final Duration DEFAULT_UNSTREAMED_TIMEOUT = Duration.ofMinutes(10);
  private static final String OWN_HEADERS =
      "(?i)host|connection|expect|upgrade|transfer-encoding|content-(length|type)";
  private static final String CHAT_OPTIONS =
      "seed|stop|(frequency|presence)_penalty|logit_bias|logprobs|response_format|prediction"
          + "|modalities|audio|web_search_options";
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
    require(
        provider != null,
        "provider is missing: use openai, openai-responses, anthropic or a plugin's");
    require(
        name != null && !name.isBlank(), "name is missing: give the provider's name for the model");
    headers = requireNonNullElse(headers, Map.of());
    Provider format = Provider.named(provider).orElse(null);
    if (format != null) {
      provider = format.toString();
      baseUrl = requireNonNullElse(baseUrl, URI.create(format.vendorUrl()));
      require(
          baseUrl.getHost() != null && String.valueOf(baseUrl.getScheme()).matches("https?"),
          "base_url must be an http or https address, such as http://127.0.0.1:8080/v1");
      headers.forEach(ModelConfig::checkHeader);
      checkKey(baseUrl, apiKeyEnv, apiKeyCommand != null);
      require(
          !Vendor.at(baseUrl).ownsFormat() || apiKeyEnv != null || apiKeyCommand != null,
          "give api_key_env for " + baseUrl.getHost() + ", or the base_url of a local server");
      if (price != null && Vendor.at(baseUrl).servesOpenAi()) {
        price = price.orLongContext(Price.LongContext.OPENAI);
      }
    }
    contextTokens = requireNonNullElse(contextTokens, DEFAULT_CONTEXT_TOKENS);
    maxOutputTokens =
        requireNonNullElse(maxOutputTokens, Math.min(DEFAULT_OUTPUT_TOKENS, contextTokens / 4));
    require(
        maxOutputTokens > 0 && maxOutputTokens < contextTokens,
        "max_output_tokens must be above 0 and below context_tokens");
    require(
        maxTokensField == null || format == Provider.OPENAI,
        "max_tokens_field only applies to the provider openai");
    require(
        maxTokensField == null || maxTokensField.matches("max(_completion)?_tokens"),
        "max_tokens_field is max_tokens or max_completion_tokens");
    stream = requireNonNullElse(stream, true);
    timeout = requireNonNullElse(timeout, stream ? DEFAULT_TIMEOUT : DEFAULT_UNSTREAMED_TIMEOUT);
    require(timeout.isPositive(), "timeout must be above 0");
    images = requireNonNullElse(images, false);
    fallback = requireNonNullElse(fallback, List.of());
    options = requireNonNullElse(options, Map.of());
    for (String field : options.keySet()) {
      require(
          format == null || !OWN_FIELDS.contains(field),
          "options cannot set '" + field + "', which Muster sets itself");
    }
  }

  /** A lane refuses a call whose worst case is above its tokens, and the prompt needs room too. */
  ModelConfig fittedToLane(long tokens) {
    int output = (int) Math.min(maxOutputTokens, Math.max(MODEST_OUTPUT_TOKENS, tokens / 8));
    return new ModelConfig(
        provider,
        name,
        baseUrl,
        apiKeyEnv,
        apiKeyCommand,
        headers,
        lane,
        price,
        contextTokens,
        output,
        maxTokensField,
        stream,
        timeout,
        images,
        fallback,
        options);
  }

  /**
   * Tells one model's outages from another's. Rate limits go by the key too. It may hold secrets.
   */
  public String identity() {
    return isBuiltIn()
        ? "%s %s %s %s %s".formatted(provider, baseUrl, name, apiKeyEnv, apiKeyCommand)
        : "%s %s %s".formatted(provider, name, options);
  }

  boolean isBuiltIn() {
    return Provider.named(provider).isPresent();
  }

  Provider format() {
    return Provider.named(provider).orElseThrow();
  }

  @Override
  public URI baseUrl() {
    return requireNonNull(baseUrl, "a plugin's model has no address");
  }

  Vendor vendor() {
    return Vendor.at(baseUrl());
  }

  /**
   * OpenAI refuses the older field for some models; other servers ignore the newer one silently.
   */
  String chatOutputField() {
    return requireNonNullElse(
        maxTokensField, vendor().servesOpenAi() ? "max_completion_tokens" : "max_tokens");
  }

  Dialect dialect() {
    // OpenAI's newer models take tools only in the Responses format.
    boolean chat =
        vendor() != Vendor.OPENAI
            || maxTokensField != null
            || options.keySet().stream().anyMatch(option -> option.matches(CHAT_OPTIONS));
    WireFormat wire =
        switch (format()) {
          case OPENAI -> chat ? WireFormat.CHAT : WireFormat.RESPONSES;
          case OPENAI_RESPONSES -> WireFormat.RESPONSES;
          case ANTHROPIC -> WireFormat.MESSAGES;
        };
    return wire.dialect(this);
  }

  /** Leaves out the headers and the query, which may hold secrets. */
  @Override
  public String toString() {
    return name + " at " + (isBuiltIn() ? baseUrl().getHost() : provider);
  }

  private static void checkKey(URI baseUrl, @Nullable String variable, boolean command) {
    require(
        baseUrl.getUserInfo() == null,
        "base_url cannot hold a password; a key goes in the variable that api_key_env names");
    require(
        variable == null || variable.matches("[A-Za-z_]\\w*"),
        "api_key_env is the name of an environment variable, not the key itself");
    require(variable == null || !command, "give api_key_env or api_key_command, not both");
  }

  private static void checkHeader(String name, String value) {
    require(name.matches("[\\w.-]+"), "a header's name has only letters, digits and - _ .");
    require(
        !name.matches(OWN_HEADERS), "headers cannot set '" + name + "', which Muster sets itself");
    require(value.matches("\\p{Print}*"), "the header '" + name + "' must be one line of ASCII");
  }

  private static void require(boolean holds, String otherwise) {
    if (!holds) {
      throw new IllegalArgumentException(otherwise);
    }
  }
}
