package dev.muster.worker.model;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import dev.muster.worker.model.ModelException.Kind;
import dev.muster.worker.trace.Traced;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;

/** A model behind an HTTP endpoint. */
public final class HttpModel implements Model {
  private static final int MAX_REPLY_BYTES = 8 << 20;
  private static final int MAX_ERROR_CHARS = 500;

  /** It follows no redirect, which would carry the key to another host. */
  private static final HttpClient HTTP =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(Duration.ofSeconds(10))
          .build();

  private final ModelConfig config;
  private final Dialect dialect;
  private final URI endpoint;
  private final @Nullable String apiKey;

  public HttpModel(ModelConfig config, Map<String, String> environment) {
    this.config = config;
    this.dialect = config.dialect();
    this.endpoint = URI.create(config.baseUrl().toString().replaceAll("/+$", "") + dialect.path());
    String key =
        config.apiKeyEnv() == null ? "" : environment.getOrDefault(config.apiKeyEnv(), "").strip();
    this.apiKey = key.isEmpty() ? null : key;
  }

  @Override
  public Reply complete(Prompt prompt, Consumer<Delta> deltas) throws InterruptedException {
    String vendor = config.provider() == Provider.ANTHROPIC ? "anthropic" : "openai";
    try (var span = Traced.chat(vendor, config.name(), endpoint.getHost())) {
      try {
        Reply reply = ask(prompt);
        Tokens used = reply.usage();
        if (used != null) {
          span.used(used.input(), used.output(), used.cacheRead(), used.cacheWrite());
        }
        return reply;
      } catch (ModelException e) {
        span.failed(e.kind());
        throw e;
      }
    }
  }

  private Reply ask(Prompt prompt) throws InterruptedException {
    HttpRequest request = request(prompt);
    // The client's own timeout ends at the headers, and a reply can stall after them.
    FutureTask<JsonNode> exchange = new FutureTask<>(() -> exchange(request));
    Thread.startVirtualThread(exchange);
    try {
      return dialect.reply(
          exchange.get(config.timeout().toMillis(), TimeUnit.MILLISECONDS), new CallIds(prompt));
    } catch (TimeoutException e) {
      throw new ModelException(
          Kind.STALLED,
          endpoint + " gave no whole reply within " + config.timeout().toSeconds() + " s");
    } catch (ExecutionException e) {
      throw failure(requireNonNull(e.getCause()));
    } finally {
      exchange.cancel(true);
    }
  }

  private HttpRequest request(Prompt prompt) {
    if (apiKey == null && config.apiKeyEnv() != null && "https".equals(endpoint.getScheme())) {
      throw new ModelException(
          Kind.CREDENTIALS,
          "no API key for "
              + endpoint.getHost()
              + ": set "
              + config.apiKeyEnv()
              + ", or point the model's base_url at a local server");
    }
    if (apiKey != null && !apiKey.matches("\\p{Graph}+")) {
      throw new ModelException(
          Kind.CREDENTIALS, config.apiKeyEnv() + " holds characters that no API key has");
    }
    ObjectNode body = dialect.request(prompt).setAll(config.options());
    HttpRequest.Builder request =
        HttpRequest.newBuilder(endpoint)
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(body.toString()));
    dialect.headers(apiKey).forEach(request::header);
    return request.build();
  }

  private JsonNode exchange(HttpRequest request) throws IOException, InterruptedException {
    HttpResponse<InputStream> response =
        HTTP.send(request, HttpResponse.BodyHandlers.ofInputStream());
    byte[] bytes;
    try (InputStream in = response.body()) {
      bytes = in.readNBytes(MAX_REPLY_BYTES + 1);
    }
    if (bytes.length > MAX_REPLY_BYTES) {
      throw new ModelException(Kind.LOST, endpoint + " sent a reply of more than 8 MiB");
    }
    String text = new String(bytes, UTF_8);
    if (response.statusCode() != 200) {
      throw refusal(response, text);
    }
    if (text.isBlank()) {
      throw new ModelException(Kind.EMPTY, endpoint + " sent an empty reply");
    }
    JsonNode body;
    try {
      body = PlainJson.parse(text);
    } catch (InvalidInputException e) {
      throw new ModelException(
          Kind.LOST, endpoint + " sent a reply that is not JSON: " + excerpt(text));
    }
    if (body.hasNonNull("error")) {
      throw refusal(response, body.path("error").toString());
    }
    return body;
  }

  private ModelException refusal(HttpResponse<?> response, String body) {
    return new ModelException(
        ProviderErrors.classify(response.statusCode(), body),
        endpoint + " answered " + response.statusCode() + ": " + excerpt(body),
        response
            .headers()
            .firstValue("Retry-After")
            .map(header -> ProviderErrors.retryAfter(header, Instant.now()))
            .orElse(null),
        response.statusCode());
  }

  private ModelException failure(Throwable cause) {
    if (cause instanceof ModelException classified) {
      return classified;
    }
    if (cause instanceof ConnectException || cause instanceof HttpConnectTimeoutException) {
      return ModelException.unreachable(
          "no model server answers at "
              + config.baseUrl()
              + ": start a local one there, or give the model a hosted base_url"
              + (config.apiKeyEnv() == null
                  ? " and an api_key_env"
                  : " and put its API key in " + config.apiKeyEnv()));
    }
    if (cause instanceof SSLHandshakeException) {
      return ModelException.unreachable("TLS with " + endpoint + " failed: " + cause.getMessage());
    }
    return new ModelException(
        Kind.LOST, "the call to " + endpoint + " broke off: " + excerpt(cause.toString()));
  }

  /** Providers quote a wrong key back, and this text reaches the journal. */
  private String excerpt(String text) {
    String safe = (apiKey == null ? text : text.replace(apiKey, "[key]")).strip();
    return safe.substring(0, Math.min(safe.length(), MAX_ERROR_CHARS)).replaceAll("\\s+", " ");
  }
}
