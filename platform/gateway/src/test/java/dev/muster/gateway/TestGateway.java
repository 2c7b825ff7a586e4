package dev.muster.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.topics.Connection;
import io.micronaut.context.ApplicationContext;
import io.micronaut.runtime.server.EmbeddedServer;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** A gateway alone, on a free loopback port. */
final class TestGateway implements AutoCloseable {
  final HttpClient http = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
  private final ApplicationContext context;
  private final URI server;

  TestGateway(Connection connection, Path artifacts, Map<String, Object> settings) {
    Map<String, Object> properties = new HashMap<>(settings);
    properties.put("muster.roles.gateway", true);
    properties.put("muster.artifacts.dir", artifacts.toString());
    properties.put("micronaut.server.host", "127.0.0.1");
    properties.put("micronaut.server.port", -1);
    context =
        ApplicationContext.builder(properties)
            .deduceEnvironment(false)
            .singletons(connection)
            .start();
    server = context.getBean(EmbeddedServer.class).start().getURI();
  }

  URI server() {
    return server;
  }

  HttpRequest.Builder request(String path, String... headers) {
    var request = HttpRequest.newBuilder(URI.create(server + path));
    return headers.length == 0 ? request : request.headers(headers);
  }

  Reply call(String method, String path, String body, String... headers)
      throws IOException, InterruptedException {
    var request = request(path, headers).method(method, BodyPublishers.ofString(body));
    if (!body.isEmpty()) {
      request.header("Content-Type", "application/json");
    }
    var reply = http.send(request.build(), BodyHandlers.ofString(UTF_8));
    return new Reply(reply.statusCode(), PlainJson.parse(reply.body()));
  }

  @Override
  public void close() {
    http.shutdownNow();
    context.close();
  }

  record Reply(int status, JsonNode body) {
    String message() {
      return body.at("/error/message").asText();
    }
  }
}
