package dev.muster.tools;

import static dev.muster.tools.ToolBench.error;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.muster.api.Effect;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.tools.ScriptedMcpServer.Request;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(60)
class McpOverHttpTest {
  private static final String CALL = "tools/call";

  @TempDir Path folder;
  private ScriptedMcpServer server;
  private ToolBench bench;

  @BeforeEach
  void serve() throws IOException {
    server = new ScriptedMcpServer();
    bench = bench("");
  }

  @AfterEach
  void stop() {
    bench.close();
    server.close();
  }

  @Test
  void everyPageOfToolsIsListedUnderSafeNames() {
    assertThat(bench.catalog.expand("desk"))
        .hasSize(3)
        .contains("desk__whoami")
        .allMatch(name -> name.matches("[\\w-]{1,64}"))
        .doesNotHaveDuplicates();
  }

  @Test
  void annotationsCountOnlyIfTheServerIsTrusted() {
    try (var trusting = bench("trust_annotations: true")) {
      assertThat(bench.tool("desk__whoami").spec().approval()).isTrue();
      assertThat(trusting.tool("desk__whoami").spec().effect()).isEqualTo(Effect.NONE);
    }
  }

  @Test
  void settingsForAToolThatTheServerLacksAreAnError() {
    assertThatThrownBy(() -> bench("tools: {whoiam: {effect: none}}"))
        .hasMessageContaining("did you mean 'whoami'");
  }

  @Test
  void headersAreSentAndTheirSecretsHidden() throws Exception {
    server.onCall = request -> request.text(request.header("Authorization"));
    assertThat(call("{}").output().asText()).isEqualTo("Bearer [Authorization]");
  }

  @Test
  void aHeaderThatCannotBeSentIsNamedWithoutItsValue() {
    String yaml = "mcp_servers: {desk: {url: '%s', headers: {X-Key: \"s3cret\\nvalue\"}}}";
    assertThatThrownBy(() -> new ToolBench(folder, yaml.formatted(server.url())))
        .hasMessageContaining("headers.X-Key")
        .hasMessageNotContaining("s3cret");
  }

  @ParameterizedTest
  @ValueSource(strings = {"no reply", "half a stream", "502", "503", "internal error"})
  void aCallThatMayHaveRunLeavesAnEffectUnknown(String ending) throws Exception {
    server.onCall =
        switch (ending) {
          case "no reply" -> request -> {};
          case "half a stream" -> request -> request.events(": working\n\n");
          case "internal error" -> request -> request.error(200, -32603);
          default -> request -> request.status(Integer.parseInt(ending));
        };
    assertThat(error(call("{}")).code()).isEqualTo(ToolError.OUTCOME_UNKNOWN);
    assertThat(server.received(CALL)).hasSize(1);
  }

  @Test
  void aReadWhoseReplyIsLostMayBeRetried() throws Exception {
    server.onCall = request -> {};
    try (var read = bench("defaults: {effect: none}")) {
      assertThat(error(read.call("desk__whoami", "{}")).errorClass())
          .isEqualTo(ErrorClass.TRANSIENT);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "401, CREDENTIALS, unauthenticated",
    "403, PERMISSION, forbidden",
    "429, TRANSIENT, rate_limited",
    "413, CONFIGURATION, request_refused",
    "307, CONFIGURATION, request_refused"
  })
  void aCallThatIsTurnedAwayHasAKnownOutcome(int status, ErrorClass errorClass, String code)
      throws Exception {
    server.onCall =
        request -> {
          request.exchange().getResponseHeaders().set("Retry-After", "7");
          request.error(status, -32000);
        };
    ToolError error = error(call("{}"));
    assertThat(error.errorClass()).isEqualTo(errorClass);
    assertThat(error.code()).isEqualTo(code);
    assertThat(error.cause()).contains("HTTP " + status);
    assertThat(error.retryAfter()).isEqualTo(Duration.ofSeconds(7));
  }

  @Test
  void aCallThatFindsNoServerMayBeRetried() throws Exception {
    server.onCall =
        request -> {
          request.exchange().getResponseHeaders().set("Connection", "close");
          request.text("ok");
        };
    call("{}");
    server.close();
    ToolError error = error(call("{}"));
    assertThat(error.errorClass()).isEqualTo(ErrorClass.TRANSIENT);
    assertThat(error.code()).isEqualTo("server_unavailable");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void afterARedeploymentACallRunsOnceInANewSession(boolean stateless) throws Exception {
    server.session = "second";
    server.stateless = stateless;
    assertThat(call("{}").output().asText()).isEqualTo("ok");
    assertThat(server.received(CALL)).hasSize(1);
  }

  @Test
  void anInterruptedCallIsCancelled() throws Exception {
    server.onCall = request -> new CountDownLatch(1).await();
    Request call = interruptACall();
    await().until(() -> !server.received("notifications/cancelled").isEmpty());
    assertThat(
            server.received("notifications/cancelled").getFirst().message().at("/params/requestId"))
        .isEqualTo(call.message().get("id"));
  }

  @Test
  void withoutASessionAnInterruptedCallClosesItsStream() throws Exception {
    server.stateless = true;
    server.onCall =
        request -> {
          request.events(": working\n\n");
          new CountDownLatch(1).await();
        };
    Request call = interruptACall();
    await()
        .untilAsserted(
            () -> assertThatThrownBy(() -> call.more(":\n")).isInstanceOf(IOException.class));
    assertThat(server.received("notifications/cancelled")).isEmpty();
  }

  @Test
  void withoutASessionEachCallDescribesItself() throws Exception {
    server.stateless = true;
    try (var fresh = bench("")) {
      assertThat(fresh.call("desk__whoami", "{'region':'Zürich'}").succeeded()).isTrue();
    }
    Request call = server.received(CALL).getFirst();
    assertThat(call.header("Mcp-Method")).isEqualTo(CALL);
    assertThat(call.header("Mcp-Name")).isEqualTo("whoami");
    assertThat(call.header("Mcp-Param-Region")).isEqualTo("=?base64?WsO8cmljaA==?=");
    assertThat(call.message().at("/params/_meta").fieldNames())
        .toIterable()
        .contains(
            "io.modelcontextprotocol/protocolVersion",
            "io.modelcontextprotocol/clientCapabilities",
            "dev.muster/idempotency-key");
  }

  @Test
  void aCallGoesOnWithTheStateThatTheServerHandsBack() throws Exception {
    server.stateless = true;
    server.onCall =
        request -> {
          if (request.message().at("/params/requestState").asText().equals("half")) {
            request.text("whole");
          } else {
            request.result("{'resultType':'input_required','requestState':'half'}");
          }
        };
    assertThat(call("{}").output().asText()).isEqualTo("whole");
  }

  @Test
  void aCallThatAsksForInputIsNoSuccess() throws Exception {
    server.stateless = true;
    server.onCall =
        request -> request.result("{'resultType':'input_required','inputRequests':{'a':{}}}");
    assertThat(error(call("{}")).code()).isEqualTo("input_required");
  }

  @Test
  void aStreamIsReadPastPingsAndResumedWhereTheServerClosedIt() throws Exception {
    server.onCall =
        request ->
            request.events(
                "id: 1\r\nretry: 1\r\ndata:\r\n\r\nid: 2\ndata: {'jsonrpc':'2.0',\ndata: 'id':'p','method':'ping'}\n\n");
    server.onGet =
        request -> {
          String result = "{'content':[{'type':'text','text':'after %s'}]}";
          Request call = server.received(CALL).getFirst();
          request.events(
              "data: " + call.reply(result.formatted(request.header("Last-Event-ID"))) + "\n\n");
        };
    assertThat(call("{}").output().asText()).isEqualTo("after 2");
    await().until(() -> !server.received("").isEmpty());
    assertThat(server.received("").getFirst().message())
        .hasToString("{\"jsonrpc\":\"2.0\",\"id\":\"p\",\"result\":{}}");
  }

  @Test
  void numbersKeepTheirDigitsBothWays() throws Exception {
    String numbers = "{\"id\":18446744073709551557,\"sum\":98765432109876543.210}";
    server.onCall =
        request ->
            request.result(
                "{'content':[],'structuredContent':%s}"
                    .formatted(request.message().at("/params/arguments")));
    assertThat(call(numbers).output()).hasToString(numbers);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'n':1}         | {\\'n\\': 1} | {'n':1}
          {'result':['a']} | a           | {'result':['a']}
          {'n':1}         | Stale.       | {'n':1,'_content':'Stale.'}
          [1]             | Stale.       | {'result':[1],'_content':'Stale.'}
          """)
  void structuredContentKeepsWhatItDoesNotRepeat(String structured, String text, String output)
      throws Exception {
    String result = "{'content':[{'type':'text','text':'%s'}],'structuredContent':%s}";
    server.onCall = request -> request.result(result.formatted(text, structured));
    assertThat(call("{}").output()).hasToString(output.replace('\'', '"'));
  }

  @Test
  void imagesAreStoredAndHandedOn() throws Exception {
    server.onCall =
        request ->
            request.result(
                """
                {'structuredContent':{'chart':'AQIDBA=='},'content':[
                  {'type':'image','mimeType':'image/png','data':'AQIDBA=='},
                  {'type':'resource','resource':{'uri':'a:b','mimeType':'image/gif','blob':'BQ=='}},
                  {'type':'audio','mimeType':'audio/wav','data':'Bg=='},
                  {'type':'resource_link','uri':'file:///notes','name':'notes'}]}""");
    ToolResult result = call("{}");
    assertThat(result.images())
        .extracting(ToolResult.Image::mediaType)
        .containsExactly("image/png", "image/gif");
    String chart = result.images().getFirst().reference();
    assertThat(bench.get(chart)).containsExactly(1, 2, 3, 4);
    assertThat(result.output().toString())
        .contains(chart, "audio/wav", "file:///notes")
        .doesNotContain("AQIDBA==");
  }

  private Request interruptACall() {
    var running = new FutureTask<>(() -> call("{}"));
    Thread.startVirtualThread(running);
    await().until(() -> !server.received(CALL).isEmpty());
    running.cancel(true);
    return server.received(CALL).getFirst();
  }

  private ToolResult call(String arguments) throws Exception {
    return bench.call("desk__whoami", arguments);
  }

  private ToolBench bench(String settings) {
    String yaml =
        "mcp_servers: {desk: {url: '%s', headers: {Authorization: 'Bearer ${TOKEN}'}, %s}}";
    return new ToolBench(
        folder, yaml.formatted(server.url(), settings), Map.of("TOKEN", "s3cret-value"));
  }
}
