package dev.muster.models;

import dev.muster.api.ModelException;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Secrets;
import dev.muster.schemas.http.OutboundHttp;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/** Where a model is, what its requests carry, and which of that no error may show. */
final class ModelEndpoint {
  private static final int MAX_ERROR_CHARS = 500;
  private static final int SHORTEST_SECRET = 4;

  private final ModelConfig config;
  private final OutboundHttp http;
  private final String base;

  ModelEndpoint(ModelConfig config, Map<String, String> environment) {
    this.config = config;
    this.http = new OutboundHttp(environment);
    this.base = config.baseUrl().toString().replaceFirst("/*([?#].*)?$", "");
  }

  URI address(String path) {
    String query = config.baseUrl().getRawQuery();
    return URI.create(base + path + (query == null ? "" : "?" + query));
  }

  /** A request with the key, which is empty if there is none. */
  HttpRequest.Builder request(URI address, String key) {
    HttpRequest.Builder request;
    try {
      request = http.request(address);
    } catch (InvalidInputException e) {
      throw new ModelException(ModelException.Kind.REJECTED, String.valueOf(e.getMessage()));
    }
    boolean anthropic = config.format() == Provider.ANTHROPIC;
    if (anthropic) {
      request.header("anthropic-version", AnthropicMessages.VERSION);
    }
    if (!key.isEmpty()) {
      // Azure and Anthropic take a token that expires as a bearer, and a lasting key by name.
      boolean bearer =
          config.vendor() == Vendor.AZURE
              ? key.startsWith("eyJ")
              : !anthropic || config.apiKeyCommand() != null;
      if (bearer) {
        request.header("Authorization", "Bearer " + key);
      } else {
        request.header(anthropic ? "x-api-key" : "api-key", key);
      }
    }
    config.headers().forEach(request::setHeader);
    return request;
  }

  HttpResponse<InputStream> send(HttpRequest request) throws IOException, InterruptedException {
    return http.send(request);
  }

  /** Says why no request went out. */
  ModelException unreachable(Throwable cause) {
    if (Stream.iterate(cause, Objects::nonNull, Throwable::getCause)
        .anyMatch(SSLException.class::isInstance)) {
      return ModelException.unreachable(
          "TLS with %s failed: %s. For a private CA, put -Djavax.net.ssl.trustStore=FILE in MUSTER_JAVA_OPTS"
              .formatted(base, excerpt(String.valueOf(cause.getMessage()), "")));
    }
    String advice =
        http.proxyAddress(config.baseUrl())
            .map(
                proxy ->
                    " through the proxy %s:%d: %s"
                        .formatted(
                            proxy.getHostString(), proxy.getPort(), excerpt(cause.toString(), "")))
            .orElse(
                ": start a local one there, or give the model a hosted base_url"
                    + (config.apiKeyEnv() == null
                        ? " and an api_key_env"
                        : " and put its API key in " + config.apiKeyEnv()));
    return ModelException.unreachable("no model server answers at " + base + advice);
  }

  /** Providers quote back what they refuse, and this text reaches the journal. */
  String excerpt(String text, String key) {
    return excerpt(key.isEmpty() ? text : text.replace(key, "[key]"), secrets());
  }

  /** Leaves out each of those values, and its part after a word like Bearer. */
  static String excerpt(String text, Stream<String> values) {
    List<String> secrets =
        values
            .flatMap(value -> Stream.of(value, value.substring(value.lastIndexOf(' ') + 1)))
            .filter(value -> value.length() >= SHORTEST_SECRET)
            .sorted(Comparator.comparing(String::length).reversed())
            .toList();
    String safe = text;
    for (String secret : secrets) {
      safe = safe.replace(secret, "[redacted]");
    }
    safe = Secrets.redact(start(safe.strip(), 2 * MAX_ERROR_CHARS));
    return start(safe, MAX_ERROR_CHARS).replaceAll("\\s+", " ");
  }

  /** Any header or parameter may be a secret. */
  private Stream<String> secrets() {
    Stream<String> parameters =
        Stream.of(config.baseUrl().getRawQuery(), config.baseUrl().getQuery())
            .filter(Objects::nonNull)
            .flatMap(query -> Stream.of(query.split("&")))
            .filter(parameter -> !parameter.startsWith("api-version="))
            .map(parameter -> parameter.substring(parameter.indexOf('=') + 1));
    return Stream.concat(config.headers().values().stream(), parameters);
  }

  private static String start(String text, int length) {
    return text.substring(0, Math.min(text.length(), length));
  }

  /** The address without its query. */
  @Override
  public String toString() {
    return base;
  }
}
