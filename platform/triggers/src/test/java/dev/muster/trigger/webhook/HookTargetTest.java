package dev.muster.trigger.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.standardwebhooks.Webhook;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpServer;
import dev.muster.trigger.Snippets;
import dev.muster.trigger.webhook.HookTarget.Failure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HookTargetTest {
  private record Received(String path, Headers headers, String body) {}

  private final List<Received> received = new CopyOnWriteArrayList<>();
  private HttpServer server;
  private String origin;

  /** Answers with the status that the path names, and hangs up on any other. */
  @BeforeEach
  void start() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    origin = "127.0.0.1:" + server.getAddress().getPort();
    server.createContext(
        "/",
        exchange -> {
          String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
          var uri = exchange.getRequestURI();
          received.add(new Received(uri.toString(), exchange.getRequestHeaders(), body));
          exchange.getResponseHeaders().add("Location", "/200");
          exchange.getResponseHeaders().add("Retry-After", "30");
          exchange.sendResponseHeaders(Integer.parseInt(uri.getPath().substring(1)), -1);
          exchange.close();
        });
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  @Test
  void postsSignedAndWithTheLoginOfTheAddress() throws Exception {
    HookTarget target = target("http://me:p%40ss@" + origin + "/204?token=t@p");

    assertThat(target.post("id-1", "{\"é\":1}", Map.of("traceparent", "00-1"))).isEmpty();

    Received only = received.getFirst();
    new Webhook(HookSecretTest.STANDARD).verify(only.body(), only.headers());
    assertThat(only.body()).isEqualTo("{\"é\":1}");
    assertThat(only.path()).isEqualTo("/204?token=t@p");
    assertThat(only.headers().getFirst("webhook-id")).isEqualTo("id-1");
    assertThat(only.headers().getFirst("traceparent")).isEqualTo("00-1");
    assertThat(only.headers().getFirst("Authorization")).isEqualTo("Basic bWU6cEBzcw==");
    assertThat(target).hasToString("http://" + origin);
  }

  @Test
  void redirectIsAFailureAndIsNotFollowed() throws Exception {
    assertThat(target("http://" + origin + "/307").post("id", "1", Map.of()))
        .contains(new Failure(307, "HTTP 307; redirects are not followed", Duration.ofSeconds(30)));
    assertThat(received).extracting(Received::path).containsExactly("/307");
  }

  @Test
  void brokenConnectionIsDescribedWithoutTheAddress() throws Exception {
    assertThat(target("http://" + origin + "/hunter2").post("id", "1", Map.of()))
        .contains(new Failure(0, "the connection broke", Duration.ZERO));
  }

  @ParameterizedTest
  @ValueSource(strings = {"ftp://a:hunter2@b/", "http://a b/hunter2", "hunter2", "http://b:99999"})
  void badAddressIsRefusedAndNotQuoted(String address) {
    assertThatThrownBy(() -> target(address))
        .hasMessageContaining("webhook: must be a URL")
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
  }

  private static HookTarget target(String address) {
    return HookTarget.read(
        Snippets.node(
            "webhook: '" + address + "', secret_env: S", Map.of("S", HookSecretTest.STANDARD)));
  }
}
