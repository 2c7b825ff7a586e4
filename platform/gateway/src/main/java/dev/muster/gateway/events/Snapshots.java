package dev.muster.gateway.events;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.schemas.routes.ApiClient;
import dev.muster.schemas.routes.Route;
import io.micronaut.http.HttpHeaders;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpStatus;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The present state of what a stream follows, as the query routes would give it to its client. */
final class Snapshots {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  private Snapshots() {}

  /**
   * JSON's null where there is no such task or run yet, or no scheduler answers.
   *
   * @param ownUrl the one address at which this process trusts its own certificate
   */
  static JsonNode of(
      HttpRequest<?> http, String ownUrl, @Nullable String run, @Nullable String task) {
    String path =
        task != null
            ? Route.TASK.path(task)
            : run != null ? Route.RUN.path(run) : Route.OVERVIEW.path();
    // Never the Host header, which is the caller's to choose.
    InetSocketAddress self = http.getServerAddress();
    try {
      URI api =
          http.isSecure()
              ? new URI(ownUrl)
              : new URI(
                  "http",
                  null,
                  self.getAddress().getHostAddress(),
                  self.getPort(),
                  null,
                  null,
                  null);
      Map<String, String> headers =
          http.getHeaders()
              .getAuthorization()
              .map(token -> Map.of(HttpHeaders.AUTHORIZATION, token))
              .orElse(Map.of());
      var reply =
          new ApiClient(api + Route.API + "/", headers, TIMEOUT, TIMEOUT).call("GET", path, null);
      return reply.status() == HttpStatus.OK.getCode() ? reply.json() : NullNode.getInstance();
    } catch (IOException | URISyntaxException e) {
      return NullNode.getInstance();
    }
  }
}
