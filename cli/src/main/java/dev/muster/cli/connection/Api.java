package dev.muster.cli.connection;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.output.CliException;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.json.PlainJson;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Calls the routes under {@code /api/v1/}. A refusal or an outage is a {@link CliException}. */
public final class Api {
  private static final int CONNECT_MILLIS = 5_000;
  private static final int REPLY_MILLIS = 90_000;
  private static final ObjectMapper JSON = PlainJson.mapper();

  private final String server;
  private final @Nullable String token;

  Api(URI server, @Nullable String token) {
    this.server = server.toString().replaceAll("/+$", "");
    this.token = token;
  }

  /** Fills each {@code %s} of a route with an escaped value: {@code path("tasks/%s/stop", id)}. */
  public static String path(String route, Object... values) {
    return route.formatted(Arrays.stream(values).map(Urls::escape).toArray());
  }

  /** Adds a query parameter to a path, unless its value is null. */
  public static String with(String path, String name, @Nullable Object value) {
    return value == null
        ? path
        : path + (path.contains("?") ? "&" : "?") + name + "=" + Urls.escape(value);
  }

  /** An empty body for {@link #post}. */
  public static ObjectNode body() {
    return JSON.createObjectNode();
  }

  public JsonNode get(String path) {
    return call("GET", path, null).orThrow();
  }

  /** As {@link #get}, but empty where the thing does not exist. */
  public Optional<JsonNode> find(String path) {
    Reply reply = call("GET", path, null);
    return reply.status == HttpURLConnection.HTTP_NOT_FOUND
        ? Optional.empty()
        : Optional.of(reply.orThrow());
  }

  public JsonNode post(String path, JsonNode body) {
    return call("POST", path, body).orThrow();
  }

  public JsonNode put(String path, JsonNode body) {
    return call("PUT", path, body).orThrow();
  }

  /** The elements of {@code field} in every page, where a page's {@code next} is the cursor. */
  public Iterable<JsonNode> pages(String path, String field) {
    return () ->
        Stream.iterate(get(path), Objects::nonNull, page -> after(page, path))
            .flatMap(page -> page.path(field).valueStream())
            .iterator();
  }

  private @Nullable JsonNode after(JsonNode page, String path) {
    return page.hasNonNull("next") ? get(with(path, "after", page.get("next").asText())) : null;
  }

  /** Opens a stream of Server-Sent Events. */
  public BufferedReader events(String path) throws IOException {
    InputStream stream = connect("GET", path, "text/event-stream").getInputStream();
    return new BufferedReader(new InputStreamReader(stream, StandardCharsets.UTF_8));
  }

  // HttpURLConnection, since HttpClient's start-up alone is a third of a query's second.
  private HttpURLConnection connect(String method, String path, String accept) throws IOException {
    var http = (HttpURLConnection) URI.create(server + "/api/v1/" + path).toURL().openConnection();
    http.setRequestMethod(method);
    http.setConnectTimeout(CONNECT_MILLIS);
    http.setReadTimeout(REPLY_MILLIS);
    http.setInstanceFollowRedirects(false);
    http.setRequestProperty("Accept", accept);
    if (token != null) {
      http.setRequestProperty("Authorization", "Bearer " + token);
    }
    return http;
  }

  private Reply call(String method, String path, @Nullable JsonNode body) {
    try {
      HttpURLConnection http = connect(method, path, "application/json");
      if (body != null) {
        http.setDoOutput(true);
        http.setRequestProperty("Content-Type", "application/json");
        // The JDK repeats a POST whose reply is lost; the key makes that harmless.
        http.setRequestProperty("Idempotency-Key", UUID.randomUUID().toString());
        JSON.writeValue(http.getOutputStream(), body);
      }
      int status = http.getResponseCode();
      try (InputStream reply = status < 400 ? http.getInputStream() : http.getErrorStream()) {
        return new Reply(server, status, parse(reply));
      }
    } catch (IOException e) {
      throw CliException.failed(
          "No answer from "
              + server
              + " ("
              + e.getMessage()
              + "). Start a stack with 'muster dev', or name one with --server or MUSTER_SERVER.");
    }
  }

  private static JsonNode parse(@Nullable InputStream reply) throws IOException {
    try {
      return reply == null ? MissingNode.getInstance() : JSON.readTree(reply);
    } catch (JacksonException notJson) {
      return MissingNode.getInstance();
    }
  }

  private record Reply(String server, int status, JsonNode body) {
    JsonNode orThrow() {
      if (status < 300 && !body.isMissingNode()) {
        return body;
      }
      String message =
          body.at("/error/message")
              .asText(server + " answered HTTP " + status + ", and not as a Muster stack does.");
      throw switch (status) {
        case 400, 404, 413, 422 -> CliException.badInput(message);
        case 401 -> CliException.failed(message + " Set MUSTER_TOKEN.");
        default -> CliException.failed(message);
      };
    }
  }
}
