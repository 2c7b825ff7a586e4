package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import dev.muster.expressions.JsonSchemas;
import dev.muster.infra.Ports;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A whole stack with tokens, held to its own OpenAPI document, and watched as an operator would.
 */
@Tag("full")
class HttpApiIT {
  private static final List<String> ROLES =
      List.of("submit", "read", "operate", "approve", "erase");
  private static final String NOBODY = "nobody";
  private static final String FIRST =
      "{\"task_id\": \"t\", \"agent\": \"brief\", \"goal\": \"Test.\"}";
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  @TempDir static Path folder;
  private static DictatedModel model;
  private static Collector collector;
  private static MusterProcess dev;
  private static String server;
  private static JsonNode document;

  @BeforeAll
  static void start() throws Exception {
    model = new DictatedModel();
    collector = new Collector();
    Team.writeTo(folder, model);
    String tokens =
        ROLES.stream()
            .map(role -> "may-" + role + ":" + role + ":" + secretOf(role))
            .collect(Collectors.joining(" "));
    int port = Ports.claim(0);
    server = "http://" + Ports.LOOPBACK + ":" + port;
    dev =
        MusterProcess.start(
            folder,
            Map.of(
                "MUSTER_TOKENS",
                tokens,
                "OTEL_EXPORTER_OTLP_ENDPOINT",
                collector.url(),
                "OTEL_BSP_SCHEDULE_DELAY",
                "100"),
            "dev",
            "--port",
            port,
            "--kafka-port",
            Ports.freeOtherThan(port));
    dev.awaitOutput("is ready");
    document = json(call(NOBODY, "GET", "/openapi.json", ""));
    Patience.until(
        "the first task ends", () -> status("submit", "POST", "/tasks?wait=5s", FIRST) == 200);
  }

  @AfterAll
  static void stop() {
    dev.close();
    collector.close();
    model.close();
  }

  @Test
  void everyRouteRefusesAMissingTokenAndEachWrongRole() throws Exception {
    for (Route route : routes()) {
      List<String> allowed = route.roles();
      String path = route.path.replaceAll("\\{\\w+}", "0");
      if (!allowed.isEmpty()) {
        assertThat(status(NOBODY, route.method, path, "")).as(route.toString()).isEqualTo(401);
        for (String role : ROLES) {
          assertThat(status(role, route.method, path, "") == 403)
              .as("whether %s is forbidden to %s", route, role)
              .isEqualTo(!allowed.contains(role));
        }
      }
    }
  }

  @Test
  void metricsAndTheRegistryNeedATokenAndHealthDoesNot() throws Exception {
    String subject = "/registry/subjects/muster.requests-value/versions";

    assertThat(fetch(NOBODY, "GET", "/metrics").statusCode()).isEqualTo(401);
    assertThat(fetch("operate", "GET", "/metrics").statusCode()).isEqualTo(403);
    assertThat(fetch(NOBODY, "GET", subject).statusCode()).isEqualTo(401);
    assertThat(fetch("read", "POST", subject).statusCode()).isEqualTo(403);
    for (String probe : List.of("/health", "/health/live")) {
      assertThat(fetch(NOBODY, "GET", probe).body()).contains("\"UP\"", "\"scheduler\":\"ready\"");
    }
  }

  @Test
  void queueDepthIsMeasuredByAgentAndReason() throws Exception {
    String unserved = "{\"task_id\": \"u\", \"agent\": \"absent\", \"goal\": \"Test.\"}";
    String depth = "muster_queue_depth{agent=\"absent\",reason=\"no_worker\"}";

    assertThat(status("submit", "POST", "/tasks", unserved)).isEqualTo(202);

    Patience.until("the task is counted", () -> metrics().containsKey(depth));
    assertThat(metrics())
        .containsEntry(depth, 1.0)
        .containsEntry(depth.replace("no_worker", "slots"), 0.0)
        .containsEntry("muster_slots", 3.0)
        .containsEntry("muster_workers", 1.0)
        .containsKeys("muster_lag{service=\"scheduler\"}", "muster_lag{service=\"memory\"}");
  }

  @Test
  void requestIsTracedThroughItsChildToAToolCallAndItsSpendIsCounted() throws Exception {
    String trace = "ab".repeat(16);
    String caller = "cd".repeat(8);
    String lead = caller + " > invoke_agent lead";
    String helper = lead + " > invoke_agent helper";
    var request =
        request("submit", "/api/v1/tasks?wait=2m")
            .header("Content-Type", "application/json")
            .header("traceparent", "00-" + trace + "-" + caller + "-01")
            .POST(BodyPublishers.ofString(new YAMLMapper().readTree(Team.INQUIRY).toString()));

    assertThat(HTTP.send(request.build(), BodyHandlers.discarding()).statusCode()).isEqualTo(200);

    // The lead has one attempt before its child and one after, each with a model call.
    List<String> expected =
        List.of(
            lead,
            lead + " > chat dictated",
            helper,
            helper + " > chat dictated",
            helper + " > execute_tool echo",
            helper + " > chat dictated",
            lead,
            lead + " > chat dictated");
    Patience.until("the spans arrive", () -> collector.paths(trace).size() >= expected.size());
    assertThat(collector.paths(trace)).containsExactlyInAnyOrderElementsOf(expected);
    assertThat(collector.spansOf(trace).toString())
        .contains("gen_ai.usage.input_tokens", "gen_ai.tool.call.id")
        .doesNotContain("db-2");
    Patience.until("the spend is counted", () -> metrics().get("muster_tokens_total") >= 4400);
    assertThat(metrics())
        .containsEntry("muster_tokens_total", 4400.0)
        .containsEntry("muster_cost_usd_total", 0.08);
  }

  @Test
  void everyDocumentedParameterIsKnownToItsRoute() throws Exception {
    for (Route route : routes()) {
      String query =
          route
              .operation
              .path("parameters")
              .valueStream()
              .filter(parameter -> parameter.path("in").asText().equals("query"))
              .map(parameter -> parameter.path("name").asText() + "=&")
              .collect(Collectors.joining());
      String path = route.path.replaceAll("\\{\\w+}", "0") + "?" + query;
      if (!query.isEmpty() && route.method.equals("GET")) {
        assertThat(json(call("read", "GET", path + "zzz=", "")).at("/error/message").asText())
            .as(path)
            .contains("unknown parameter 'zzz'");
      }
    }
  }

  @Test
  void repliesHaveTheirDocumentedShapes() throws Exception {
    List<String> checked = new ArrayList<>();
    for (Route route : routes()) {
      JsonNode shape = route.operation.at("/responses/2XX/content/application~1json/schema");
      if (route.method.equals("GET") && shape instanceof ObjectNode schema) {
        String path = route.path.replace("{generation}", "1").replaceAll("\\{\\w+}", "t");
        HttpResponse<InputStream> reply = call("read", "GET", path, "");
        JsonNode body = json(reply);
        if (reply.statusCode() == 200) {
          ObjectNode whole = schema.deepCopy().set("components", document.path("components"));
          assertThat(JsonSchemas.problems(whole, body)).as(path).isEmpty();
          checked.add(path);
        } else {
          assertThat(body.at("/error/code").asText()).as(path).isIn("not_found", "bad_request");
        }
      }
    }
    assertThat(checked)
        .contains("/overview", "/runs", "/tasks/t", "/tasks/t/reports/1", "/journals/t");
  }

  @Test
  void repeatedRequestGivesItsReportAndAChangedOneConflicts() throws Exception {
    JsonNode again = json(call("submit", "POST", "/tasks", FIRST));

    assertThat(again.path("state").asText()).isEqualTo("repeated");
    assertThat(again.at("/report/status").asText()).isEqualTo("SUCCEEDED");
    assertThat(status("submit", "POST", "/tasks", FIRST.replace("Test", "Other"))).isEqualTo(409);
  }

  @Test
  void stopRecordsItsPrincipal() throws Exception {
    String held = "{\"task_id\": \"h\", \"agent\": \"held\", \"goal\": \"Test.\"}";
    assertThat(status("submit", "POST", "/tasks", held)).isEqualTo(202);

    assertThat(status("operate", "POST", "/tasks/h/stop", "")).isEqualTo(200);

    JsonNode report = json(call("submit", "POST", "/tasks?wait=2m", held)).path("report");
    assertThat(report.path("summary").asText()).contains("may-operate");
  }

  @Test
  void streamOpensWithThePresentStateOfWhatItFollows() throws Exception {
    var request = request("read", "/api/v1/events?task=t").build();
    try (Stream<String> lines = HTTP.send(request, BodyHandlers.ofLines()).body()) {
      String data = lines.filter(line -> line.startsWith("data: ")).findFirst().orElseThrow();

      assertThat(PlainJson.parse(data.substring(6)).at("/state/task/phase").asText())
          .isEqualTo("ENDED");
    }
  }

  @Test
  void commandLineTakesItsTokenToTheGatewayAndTheRegistry() {
    Path file = Folders.write(folder.resolve("cli.yaml"), "agent: brief\ngoal: Test.");
    Map<String, String> environment =
        Map.of("MUSTER_TOKEN", secretOf("submit"), "MUSTER_SERVER", server);

    try (var submit = MusterProcess.start(folder, environment, "submit", file, "--wait")) {
      assertThat(submit.awaitExit().expectExit(0).out()).startsWith("SUCCEEDED");
    }
    assertThat(dev.output()).doesNotContain(secretOf("submit"));
  }

  private static List<Route> routes() {
    List<Route> routes = new ArrayList<>();
    document
        .path("paths")
        .forEachEntry(
            (path, methods) ->
                methods.forEachEntry(
                    (method, operation) ->
                        routes.add(new Route(method.toUpperCase(Locale.ROOT), path, operation))));
    assertThat(routes).isNotEmpty();
    return routes;
  }

  private static String secretOf(String role) {
    return "secret-for-tests-" + role;
  }

  private static HttpRequest.Builder request(String role, String path) {
    var request = HttpRequest.newBuilder(URI.create(server + path)).timeout(Patience.LIMIT);
    return role.equals(NOBODY)
        ? request
        : request.header("Authorization", "Bearer " + secretOf(role));
  }

  private static HttpResponse<InputStream> call(
      String role, String method, String path, String body)
      throws IOException, InterruptedException {
    var request = request(role, "/api/v1" + path).method(method, BodyPublishers.ofString(body));
    if (!body.isEmpty()) {
      request.header("Content-Type", "application/json");
    }
    return HTTP.send(request.build(), BodyHandlers.ofInputStream());
  }

  private static HttpResponse<String> fetch(String role, String method, String path)
      throws IOException, InterruptedException {
    var request = request(role, path).method(method, BodyPublishers.noBody());
    return HTTP.send(request.build(), BodyHandlers.ofString());
  }

  private static Map<String, Double> metrics() throws Exception {
    return fetch("read", "GET", "/metrics")
        .body()
        .lines()
        .filter(line -> line.startsWith("muster_"))
        .map(line -> line.split(" "))
        .collect(Collectors.toMap(pair -> pair[0], pair -> Double.valueOf(pair[1])));
  }

  private static int status(String role, String method, String path, String body) throws Exception {
    HttpResponse<InputStream> reply = call(role, method, path, body);
    reply.body().close();
    return reply.statusCode();
  }

  private static JsonNode json(HttpResponse<InputStream> reply) throws IOException {
    try (InputStream body = reply.body()) {
      return PlainJson.mapper().readTree(body);
    }
  }

  private record Route(String method, String path, JsonNode operation) {
    List<String> roles() {
      return operation
          .path("security")
          .valueStream()
          .map(any -> any.at("/bearer/0").asText())
          .toList();
    }

    @Override
    public String toString() {
      return method + " " + path;
    }
  }
}
