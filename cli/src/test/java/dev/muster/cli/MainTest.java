package dev.muster.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Commands against a scripted HTTP server. */
class MainTest {
  private static final String RECEIPT = "{\"message\":\"Done.\"}";

  private final Map<String, String> replies = new ConcurrentHashMap<>();
  private final List<String> calls = new CopyOnWriteArrayList<>();
  private HttpServer server;

  @BeforeEach
  void start() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/api/v1/", this::answer);
    server.start();
  }

  @AfterEach
  void stop() {
    server.stop(0);
  }

  @Test
  void everyCommandHasHelp() {
    for (String name : Commands.neededFor(List.of()).keySet()) {
      Printed help = Printed.byMuster(name, "--help");
      assertThat(help.exitCode()).as(name).isZero();
      assertThat(help.out()).contains("muster " + name);
    }
  }

  @Test
  void badUsageExitsWithTwoAndSuggests() {
    Printed printed = Printed.byMuster("sumbit");

    assertThat(printed.exitCode()).isEqualTo(2);
    assertThat(printed.err()).contains("submit");
    assertThat(printed.out()).isEmpty();
    assertThat(muster("stop").exitCode()).isEqualTo(2);
    assertThat(muster("reconcile", "t").err()).contains("--happened RESULT or --not-happened");
    assertThat(muster("submit", "absent.yaml").err())
        .isEqualTo("muster: absent.yaml: no such file\n");
    assertThat(calls).isEmpty();
  }

  @Test
  void stackThatIsDownGivesAdviceAndNoStackTrace() {
    server.stop(0);

    Printed printed = muster("ps", "--json");

    assertThat(printed.exitCode()).isEqualTo(1);
    assertThat(printed.err()).contains("muster dev").hasLineCount(1);
    assertThat(printed.out()).isEmpty();
  }

  @Test
  void refusalIsShownInTheServersWords() {
    assertThat(muster("why", "t"))
        .isEqualTo(new Printed(2, "", "muster: There is no such thing.\n"));
  }

  @Test
  void idsStayOnePartOfThePath() {
    replies.put("runs/a%2Fb%20%2B%3F/stop", RECEIPT);

    assertThat(muster("stop", "--run", "a/b +?").out()).isEqualTo("Done.\n");
    assertThat(muster("stop", "--run", "a/b +?", "--json").out()).isEqualTo(RECEIPT + "\n");
  }

  @Test
  void budgetsAndResultsKeepTheirTypes() {
    muster("resume", "t", "--budget", "tokens=90,hard_timeout=5m", "--budget", "per_tool.fetch=2");
    muster("reconcile", "t", "--happened", "{\"ticket\": 7}");
    muster("reconcile", "t", "--happened", "ticket 7");

    assertThat(calls)
        .containsExactly(
            "{\"budget\":{\"tokens\":90,\"hard_timeout\":\"5m\",\"per_tool\":{\"fetch\":2}}}",
            "{\"happened\":true,\"call_key\":null,\"result\":{\"ticket\":7}}",
            "{\"happened\":true,\"call_key\":null,\"result\":\"ticket 7\"}");
  }

  @Test
  void listsAreReadToTheirLastPage() {
    replies.put("runs", "{\"runs\":[{\"run_id\":\"a\"}],\"next\":\"a\"}");
    replies.put("runs?after=a", "{\"runs\":[{\"run_id\":\"b\"}],\"next\":null}");

    assertThat(muster("ps", "--runs", "--all", "--json").out())
        .isEqualTo("{\"run_id\":\"a\"}\n{\"run_id\":\"b\"}\n");
  }

  @Test
  void suggestedCommandsAreSafeToPaste() {
    replies.put(
        "tasks/t",
        """
        {"task": {"task_id": "it's $(x)", "waits_for": {"question": "Which host?"}},
         "why": {"phase": "WAITING", "blocker": "INPUT", "message": "It waits for an answer."}}
        """);

    assertThat(muster("why", "t").out())
        .contains("Which host?", "muster send 'it'\\''s $(x)' TEXT");
  }

  @Test
  void namingOnlyAClusterNeverReachesTheDefaultServer() {
    Printed printed =
        Printed.byMuster(
            "stop", "t", "--bootstrap-servers", "127.0.0.1:1", "--schema-registry-url", url());

    assertThat(printed.exitCode()).isEqualTo(2);
    assertThat(printed.err()).contains("add --server");
  }

  private Printed muster(String... args) {
    return Printed.byMuster(
        Stream.concat(Stream.of(args), Stream.of("--server", url())).toArray(String[]::new));
  }

  private String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  private void answer(HttpExchange exchange) throws IOException {
    calls.add(new String(exchange.getRequestBody().readAllBytes(), UTF_8));
    String reply = replies.get(exchange.getRequestURI().toString().substring("/api/v1/".length()));
    byte[] body =
        (reply != null ? reply : "{\"error\":{\"message\":\"There is no such thing.\"}}")
            .getBytes(UTF_8);
    exchange.sendResponseHeaders(reply != null ? 200 : 404, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }
}
