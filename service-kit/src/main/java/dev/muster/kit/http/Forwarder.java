package dev.muster.kit.http;

import io.micronaut.http.HttpHeaders;
import io.micronaut.http.HttpMethod;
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
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;

/**
 * Answers a read with its owner's reply. A redirect would need callers to reach every instance, and
 * most clients drop their token when they follow one.
 */
@Singleton
final class Forwarder implements ExceptionHandler<OwnedElsewhereException, HttpResponse<?>> {
  private static final String FORWARDED = "Muster-Forwarded";
  private static final Duration TIMEOUT = Duration.ofSeconds(15);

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
    if (request.getHeaders().contains(FORWARDED)) {
      return unavailable("its owner is changing; try again");
    }
    URI asked = request.getUri();
    String query = asked.getRawQuery() == null ? "" : "?" + asked.getRawQuery();
    URI target = URI.create(elsewhere.owner() + asked.getRawPath() + query);
    if (request.getMethod() != HttpMethod.GET) {
      return HttpResponse.temporaryRedirect(target);
    }
    var forward = java.net.http.HttpRequest.newBuilder(target).timeout(TIMEOUT);
    forward.header(FORWARDED, "true");
    request
        .getHeaders()
        .getAuthorization()
        .ifPresent(token -> forward.header(HttpHeaders.AUTHORIZATION, token));
    try {
      var reply = http.send(forward.build(), BodyHandlers.ofByteArray());
      return HttpResponse.status(HttpStatus.valueOf(reply.statusCode()))
          .contentType(
              reply.headers().firstValue(HttpHeaders.CONTENT_TYPE).orElse(MediaType.TEXT_PLAIN))
          .body(reply.body());
    } catch (IOException e) {
      return unavailable("its owner, " + elsewhere.owner() + ", does not answer; try again");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return unavailable("this instance is stopping");
    }
  }

  private static HttpResponse<?> unavailable(String why) {
    return ApiException.unavailable("this state cannot be read now: " + why).reply();
  }
}
