package dev.muster.gateway.events;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.json.PlainJson;
import io.micronaut.http.HttpHeaders;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.MediaType;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLConnection;
import org.jspecify.annotations.Nullable;

/** The present state of what a stream follows, as the query routes would give it to its client. */
final class Snapshots {
  private static final int TIMEOUT_MILLIS = 5_000;

  private Snapshots() {}

  /** JSON's null where there is no such task or run yet, or no scheduler answers. */
  static JsonNode of(HttpRequest<?> http, @Nullable String run, @Nullable String task) {
    String path =
        task != null
            ? "tasks/" + Urls.escape(task)
            : run != null ? "runs/" + Urls.escape(run) : "overview";
    // The socket's own address: the Host header is the caller's to choose.
    InetSocketAddress self = http.getServerAddress();
    try {
      var api =
          new URI(
              "http", null, self.getAddress().getHostAddress(), self.getPort(), null, null, null);
      URLConnection query = URI.create(api + "/api/v1/" + path).toURL().openConnection();
      query.setConnectTimeout(TIMEOUT_MILLIS);
      query.setReadTimeout(TIMEOUT_MILLIS);
      query.setRequestProperty(HttpHeaders.ACCEPT, MediaType.APPLICATION_JSON);
      http.getHeaders()
          .getAuthorization()
          .ifPresent(token -> query.setRequestProperty(HttpHeaders.AUTHORIZATION, token));
      try (InputStream reply = query.getInputStream()) {
        return PlainJson.mapper().readTree(reply);
      }
    } catch (IOException | URISyntaxException e) {
      return NullNode.getInstance();
    }
  }
}
