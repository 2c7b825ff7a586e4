package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.schemas.json.PlainJson;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The settings that say how a model is reached, tried by {@code doctor}, which needs no stack. */
class ModelSettingsIT {
  private static final String CONFIG =
      """
      models:
        streamed: &model
          provider: openai
          name: m
          base_url: "%s/v1?api-version=1"
          api_key_command: [echo, fresh-key]
          headers: {X-Team: "${TEAM}"}
          context_tokens: 4096
        proxied: {<<: *model, base_url: "http://models.test/v1", stream: false, context_tokens: 8192}
        tunnelled: {<<: *model, base_url: "https://models.test/v1"}
      """;

  private static final String REPLY =
      """
      {"choices": [{"finish_reason": "tool_calls", "%s": {"tool_calls": [{"function": {"name": "get_weather"}}]}}]}
      """;

  private final List<String> calls = new CopyOnWriteArrayList<>();

  @Test
  void doctorCallsEachModelAsItIsConfigured(@TempDir Path folder) throws Exception {
    InetAddress loopback = InetAddress.getByName("127.0.0.1");
    HttpServer server = HttpServer.create(new InetSocketAddress(loopback, 0), 0);
    server.createContext("/", this::answer);
    server.start();
    String url = "http://127.0.0.1:" + server.getAddress().getPort();
    Folders.write(folder.resolve("muster.yaml"), CONFIG.formatted(url));
    try (var proxy = new ServerSocket(0, 1, loopback)) {
      var tunnel = new FutureTask<>(() -> refuseTunnel(proxy));
      Thread.startVirtualThread(tunnel);
      var environment =
          Map.of(
              "TEAM",
              "support",
              "no_proxy",
              "other.test",
              "http_proxy",
              url,
              "https_proxy",
              "http://ann:hunter2@127.0.0.1:" + proxy.getLocalPort());
      try (var doctor = MusterProcess.start(folder, environment, "doctor", "--models")) {
        doctor.awaitExit().expectExit(1);

        assertThat(doctor.output())
            .containsPattern("ok +model +streamed: m answers and calls tools")
            .containsPattern("ok +model +streamed: the server's context is 4096")
            .containsPattern("failed +model +proxied: .* 4096 tokens, but context_tokens is 8192")
            .containsPattern("failed +model +tunnelled: .* through the proxy 127.0.0.1")
            .doesNotContain("hunter2");
      }
      assertThat(tunnel.get())
          .contains(
              "CONNECT models.test:443 HTTP/1.1", "Proxy-Authorization: Basic YW5uOmh1bnRlcjI=")
          .noneMatch(line -> line.contains("fresh-key"));
    } finally {
      server.stop(0);
    }
    assertThat(calls)
        .containsExactly(
            "/v1/chat/completions?api-version=1 true Bearer fresh-key support",
            "http://models.test/v1/chat/completions false Bearer fresh-key support");
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      String body = "{\"data\": [{\"id\": \"m\", \"max_model_len\": 4096}]}";
      if (exchange.getRequestMethod().equals("POST")) {
        boolean stream =
            PlainJson.mapper().readTree(exchange.getRequestBody()).path("stream").asBoolean();
        var headers = exchange.getRequestHeaders();
        calls.add(
            "%s %s %s %s"
                .formatted(
                    exchange.getRequestURI(),
                    stream,
                    headers.getFirst("Authorization"),
                    headers.getFirst("X-Team")));
        body =
            stream
                ? "data: " + REPLY.formatted("delta") + "\ndata: [DONE]\n\n"
                : REPLY.formatted("message");
        exchange
            .getResponseHeaders()
            .set("Content-Type", stream ? "text/event-stream" : "application/json");
      }
      exchange.sendResponseHeaders(200, 0);
      exchange.getResponseBody().write(body.getBytes(UTF_8));
    }
  }

  /** Gives the head of the request. */
  private static List<String> refuseTunnel(ServerSocket proxy) throws IOException {
    try (Socket client = proxy.accept()) {
      var lines = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8)).lines();
      List<String> head = lines.takeWhile(line -> !line.isEmpty()).toList();
      client
          .getOutputStream()
          .write("HTTP/1.1 502 No\r\nContent-Length: 0\r\n\r\n".getBytes(UTF_8));
      return head;
    }
  }
}
