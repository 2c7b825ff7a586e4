package dev.muster.worker.tool;

import static dev.muster.worker.tool.ToolBench.error;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.api.Effect;
import dev.muster.api.ToolError;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class McpOverHttpTest {
  private static final String READ_ONLY =
      "'inputSchema':{'type':'object'},'annotations':{'readOnlyHint':true}";

  @TempDir Path folder;
  private HttpServer server;

  @BeforeEach
  void serve() throws IOException {
    server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext("/mcp", McpOverHttpTest::answer);
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  @Test
  void everyPageOfToolsIsListedUnderSafeNames() {
    try (var bench = bench("")) {
      assertThat(bench.catalog.expand("desk"))
          .hasSize(3)
          .contains("desk__whoami")
          .allMatch(name -> name.matches("[\\w-]{1,64}"))
          .doesNotHaveDuplicates();
    }
  }

  @Test
  void annotationsCountOnlyIfTheServerIsTrusted() {
    try (var wary = bench("");
        var trusting = bench("trust_annotations: true")) {
      assertThat(wary.tool("desk__whoami").spec().approval()).isTrue();
      assertThat(trusting.tool("desk__whoami").spec().effect()).isEqualTo(Effect.NONE);
    }
  }

  @Test
  void headersAreSentAndTheirSecretsHidden() throws Exception {
    try (var bench = bench("")) {
      assertThat(bench.call("desk__whoami", "{}").output().asText())
          .isEqualTo("Bearer [Authorization]");
    }
  }

  @Test
  void aLostReplyLeavesAnEffectUnknownAndAReadRetryable() throws Exception {
    try (var effect = bench("");
        var read = bench("defaults: {effect: none}")) {
      assertThat(error(effect.call("desk__whoami", "{'drop':true}")).code())
          .isEqualTo(ToolError.OUTCOME_UNKNOWN);
      assertThat(error(read.call("desk__whoami", "{'drop':true}")).errorClass())
          .isEqualTo(ErrorClass.TRANSIENT);
    }
  }

  @Test
  void settingsForAToolThatTheServerLacksAreAnError() {
    assertThatThrownBy(() -> bench("tools: {whoiam: {effect: none}}"))
        .hasMessageContaining("did you mean 'whoami'");
  }

  private ToolBench bench(String settings) {
    String yaml =
        "mcp_servers: {desk: {url: 'http://127.0.0.1:%d/mcp', headers: {Authorization: 'Bearer ${TOKEN}'}, %s}}";
    return new ToolBench(
        folder,
        yaml.formatted(server.getAddress().getPort(), settings),
        Map.of("TOKEN", "s3cret-value"));
  }

  private static void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      if (!exchange.getRequestMethod().equals("POST")) {
        exchange.sendResponseHeaders(405, -1);
        return;
      }
      JsonNode request = PlainJson.mapper().readTree(exchange.getRequestBody());
      if (!request.has("id")) {
        exchange.sendResponseHeaders(202, -1);
      } else if (!request.at("/params/arguments/drop").asBoolean()) {
        String result = result(request, exchange.getRequestHeaders().getFirst("Authorization"));
        String reply = "{'jsonrpc':'2.0','id':%s,'result':%s}".formatted(request.get("id"), result);
        exchange.getResponseHeaders().set("Content-Type", "application/json");
        exchange.sendResponseHeaders(200, 0);
        exchange.getResponseBody().write(reply.replace('\'', '"').getBytes(UTF_8));
      }
    }
  }

  private static String result(JsonNode request, String authorization) {
    return switch (request.path("method").asText()) {
      case "initialize" ->
          "{'protocolVersion':'2025-06-18','capabilities':{'tools':{}},'serverInfo':{'name':'desk','version':'1'}}";
      case "tools/list" ->
          request.at("/params/cursor").isTextual()
              ? "{'tools':[{'name':'a.b',%s},{'name':'a_b',%s}]}".formatted(READ_ONLY, READ_ONLY)
              : "{'tools':[{'name':'whoami',%s}],'nextCursor':'2'}".formatted(READ_ONLY);
      default -> "{'content':[{'type':'text','text':'%s'}]}".formatted(authorization);
    };
  }
}
