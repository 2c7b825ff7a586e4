package dev.muster.kit.http;

import io.micronaut.http.HttpHeaders;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.MediaType;
import io.micronaut.http.server.exceptions.ExceptionHandler;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.List;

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
  private static final List<String> KEPT_HEADERS =
      List.of(HttpHeaders.AUTHORIZATION, HttpHeaders.CONTENT_TYPE, "Idempotency-Key");

  private final HttpClient http =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .connectTimeout(Duration.ofSeconds(2))
          .build();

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
    var body = request.getAttribute(BODY, byte[].class);
    var forward =
        java.net.http.HttpRequest.newBuilder(URI.create(server + asked.getRawPath() + query))
            .timeout(body.isPresent() ? WRITE_TIMEOUT : READ_TIMEOUT)
            .header(HOP, hop)
            .method(
                request.getMethodName(),
                body.map(BodyPublishers::ofByteArray).orElseGet(BodyPublishers::noBody));
    for (String name : KEPT_HEADERS) {
      request.getHeaders().findFirst(name).ifPresent(value -> forward.header(name, value));
    }
    try {
      var reply = http.send(forward.build(), BodyHandlers.ofByteArray());
      return HttpResponse.status(HttpStatus.valueOf(reply.statusCode()))
          .contentType(
              reply.headers().firstValue(HttpHeaders.CONTENT_TYPE).orElse(MediaType.TEXT_PLAIN))
          .body(reply.body());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return unavailable("this instance is stopping");
    }
  }

  static HttpResponse<?> unavailable(String why) {
    return ApiException.unavailable("this state cannot be read now: " + why).reply();
  }
}
