package dev.muster.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.client.Artifacts;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Get;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the catalogue decides at a gateway whose other services run elsewhere. */
class RoutingIT {
  private static final AtomicInteger DROPPED = new AtomicInteger();

  private static HttpServer peers;
  private static TestGateway gateway;

  @Controller
  @Requires(property = "muster.test.unlisted")
  static class UnlistedRoutes {
    @Get("/api/v1/unlisted")
    String unlisted() {
      return "{}";
    }
  }

  @BeforeAll
  static void start(@TempDir Path artifacts) throws IOException {
    peers = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    peers.createContext("/", RoutingIT::echo);
    peers.start();
    Map<String, Object> settings =
        new HashMap<>(Map.of("muster.distributed", true, "muster.test.unlisted", true));
    for (String service : new String[] {"scheduler", "journal", "ledger", "memory"}) {
      String url = "http://127.0.0.1:" + peers.getAddress().getPort() + "/" + service;
      settings.put("muster.peers." + service, url + " " + url);
    }
    var connection = new Connection(Namespace.DEFAULT, Map.of(), RegistryClient.inMemory());
    gateway = new TestGateway(connection, artifacts, settings);
  }

  @AfterAll
  static void stop() {
    gateway.close();
    peers.stop(0);
  }

  private static void echo(HttpExchange exchange) throws IOException {
    try (exchange) {
      String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      if (body.contains("drop")) {
        DROPPED.incrementAndGet();
        return;
      }
      byte[] reply =
          PlainJson.mapper()
              .writeValueAsBytes(Map.of("uri", exchange.getRequestURI().toString(), "body", body));
      exchange.getResponseHeaders().add("Content-Type", "application/json");
      exchange.sendResponseHeaders(body.contains("stranger") ? 401 : 200, reply.length);
      exchange.getResponseBody().write(reply);
    }
  }

  @Test
  void readGoesToTheRoutesOwner() throws Exception {
    for (var sent :
        Map.of(
                "/api/v1/tasks?run=a%20b", "scheduler",
                "/api/v1/limits", "scheduler",
                "/api/v1/journals/a.b%2Fc", "journal",
                "/api/v1/ledgers", "ledger",
                "/api/v1/memory/index", "memory")
            .entrySet()) {
      assertThat(gateway.call("GET", sent.getKey(), "").body().path("uri").asText())
          .isEqualTo("/" + sent.getValue() + sent.getKey());
    }
    assertThat(gateway.call("GET", "/api/v1/memory/nothing", "").status()).isEqualTo(404);
  }

  @Test
  void writeIsForwardedWholeAndNeverTwice() throws Exception {
    String body = "{\"query\": \"" + "é".repeat(200_000) + "\"}";

    assertThat(gateway.call("POST", "/api/v1/memory/recall", body).body().path("body").asText())
        .isEqualTo(body);
    assertThat(gateway.call("POST", "/api/v1/memory/recall", "\"stranger\"").message())
        .isEqualTo("This needs a valid bearer token.");
    assertThat(gateway.call("POST", "/api/v1/ledgers/l/resolve", "\"drop\"").status())
        .isEqualTo(503);
    assertThat(DROPPED).hasValue(1);
  }

  @Test
  void artifactIsNotBufferedForForwarding() {
    Artifacts artifacts = Artifacts.at(gateway.server(), null);

    assertThat(artifacts.get(artifacts.put(new byte[12 << 20]))).hasSize(12 << 20);
  }

  @Test
  void handlerThatTheCatalogueLacksIsRefused() throws Exception {
    var reply = gateway.call("GET", "/api/v1/unlisted", "");

    assertThat(reply.status()).isEqualTo(403);
    assertThat(reply.message()).contains("not in the catalogue");
  }

  @Test
  void limitsAreNotReplacedByAForgottenBody() throws Exception {
    assertThat(gateway.call("PUT", "/api/v1/limits", "").status()).isEqualTo(400);
    assertThat(gateway.call("PUT", "/api/v1/limits", "{\"slotz\": 1}").message())
        .startsWith("unknown key 'slotz'");
  }
}
