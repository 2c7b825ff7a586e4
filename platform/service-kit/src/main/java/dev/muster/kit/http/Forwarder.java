package dev.muster.kit.http;

import dev.muster.schemas.routes.ApiClient;
import dev.muster.schemas.routes.ApiClient.RawReply;
import dev.muster.schemas.routes.ApiClient.Upload;
import dev.muster.schemas.routes.Route;
import io.micronaut.http.HttpHeaders;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.MediaType;
import io.micronaut.http.server.exceptions.ExceptionHandler;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import jakarta.inject.Singleton;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * Answers a request with another process's reply. A redirect would need callers to reach every
 * instance, and most clients drop their token when they follow one.
 */
@Singleton
final class Forwarder implements ExceptionHandler<OwnedElsewhereException, HttpResponse<?>> {
  /** Names the last hop. A request goes from a gateway to a peer, and from there to the owner. */
  static final String HOP = "Muster-Forwarded";

  /** The request attribute that holds the bytes of a body. */
  static final String BODY = "muster.body";

  private static final String TO_OWNER = "owner";
  private static final Duration READ_TIMEOUT = Duration.ofSeconds(12);
  private static final Duration WRITE_TIMEOUT = Duration.ofSeconds(60);
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);
  private static final List<String> KEPT_HEADERS =
      List.of(HttpHeaders.AUTHORIZATION, Route.IDEMPOTENCY_KEY);
  private static final Pattern HOP_HEADER =
      Pattern.compile(
          "(?i)host|connection|keep-alive|expect|upgrade|te|transfer-encoding"
              + "|content-(length|encoding)|accept-encoding|(proxy|http2)-.*");

  @Override
  @ExecuteOn(TaskExecutors.BLOCKING)
  @SuppressWarnings("rawtypes") // The interface's own signature.
  public HttpResponse<?> handle(HttpRequest request, OwnedElsewhereException elsewhere) {
    // During a rebalance two instances may each name the other.
    if (TO_OWNER.equals(request.getHeaders().get(HOP))) {
      return unavailable("its owner is changing; try again");
    }
    try {
      return send(request, elsewhere.owner().toString(), TO_OWNER);
    } catch (IOException e) {
      return unavailable("its owner, " + elsewhere.owner() + ", does not answer; try again");
    }
  }

  /** Blocks until {@code server} has answered. */
  HttpResponse<?> send(HttpRequest<?> request, String server, String hop) throws IOException {
    URI asked = request.getUri();
    String query = asked.getRawQuery() == null ? "" : "?" + asked.getRawQuery();
    var headers = new HashMap<>(Map.of(HOP, hop));
    boolean webhook = !asked.getRawPath().startsWith(Route.API);
    // A trigger's expressions may read any header of its sender.
    for (String name : webhook ? endToEndHeaders(request) : KEPT_HEADERS) {
      request.getHeaders().findFirst(name).ifPresent(value -> headers.put(name, value));
    }
    String type =
        request
            .getHeaders()
            .contentType()
            .map(MediaType::toString)
            .orElse(MediaType.APPLICATION_JSON);
    Upload body =
        request
            .getAttribute(BODY, byte[].class)
            .map(bytes -> new Upload(type, new ByteArrayInputStream(bytes), bytes.length))
            .orElse(null);
    var client =
        new ApiClient(
            server, headers, CONNECT_TIMEOUT, body == null ? READ_TIMEOUT : WRITE_TIMEOUT);
    RawReply reply = client.stream(request.getMethodName(), asked.getRawPath() + query, body);
    try (InputStream content = reply.body()) {
      // The JDK drops the body of a 401 that answers a streamed request.
      if (reply.status() == HttpStatus.UNAUTHORIZED.getCode()) {
        return webhook
            ? ApiException.badSignature("The signature is missing, wrong or too old.").reply()
            : ApiException.unauthorized().reply();
      }
      return HttpResponse.status(HttpStatus.valueOf(reply.status()))
          .contentType(Objects.requireNonNullElse(reply.mediaType(), MediaType.TEXT_PLAIN))
          .headers(
              reply.retryAfter() == null
                  ? Map.of()
                  : Map.of(HttpHeaders.RETRY_AFTER, reply.retryAfter()))
          .body(content.readAllBytes());
    }
  }

  private static List<String> endToEndHeaders(HttpRequest<?> request) {
    return request.getHeaders().names().stream()
        .filter(HOP_HEADER.asMatchPredicate().negate())
        .toList();
  }

  static HttpResponse<?> unavailable(String why) {
    return ApiException.unavailable("this state cannot be read now: " + why).reply();
  }
}
