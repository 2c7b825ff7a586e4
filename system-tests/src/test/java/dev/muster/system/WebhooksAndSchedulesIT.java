package dev.muster.system;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.hash.Hashing;
import com.standardwebhooks.Webhook;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.topics.Topic;
import dev.muster.system.WebhookReceiver.Post;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** Two instances serve the triggers: {@code dev}, and one with tokens behind a gateway. */
@Tag("full")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class WebhooksAndSchedulesIT {
  private static final String SECRET = "whsec_c2l4dGVlbiBieXRlcyBhbmQgc29tZSBtb3Jl";
  private static final String GITHUB = "a plain secret for GitHub";
  private static final String PASSWORD = "hunter2-hunter2";
  private static final String READER = "a-token-that-only-reads";
  private static final String TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  @TempDir private static Path folder;
  private static Scripts scripts;
  private static WebhookReceiver receiver;
  private static Cluster cluster;
  private static MusterProcess second;
  private static MusterProcess gatewayProcess;
  private static URI gateway;

  @BeforeAll
  static void start() throws Exception {
    scripts = Scripts.writeTo(folder);
    receiver = new WebhookReceiver(SECRET);
    Path config = folder.resolve("muster.yaml");
    String triggers =
        """
          echo: {kind: command, command: [cat], effect: none}
        triggers:
          orders:
            webhook: {secret_env: SECRET}
            when: value.total > 0
            key: value.shop
            user: value.buyer
            conversation: headers["x-thread"]
            task: {agent: echo, goal: Note it.}
            to: {webhook: "http://HOST/orders", secret_env: SECRET}
          pushes:
            webhook: {secret_env: GITHUB}
            when: headers["x-github-event"] == "push"
            task: {agent: echo, goal: Review it.}
          single: {webhook: {secret_env: SECRET}, max_pending: 1, task: {agent: held, goal: Wait.}}
          stuck:
            webhook: {secret_env: SECRET}
            task: {agent: echo, goal: Note it.}
            to: {webhook: "http://me:${PASSWORD}@HOST/stuck?key=${PASSWORD}", secret_env: SECRET}
          private:
            webhook: {secret_env: SECRET}
            user: value
            task: {agent: echo, goal: Note it.}
            to: {webhook: "http://HOST/private", secret_env: SECRET}
          ticks: {every: 1s, task: {agent: held, goal: Wait.}}
          many: {every: 1s, overlap: true, max_pending: 3, task: {agent: held, goal: Wait.}}
          yearly: {schedule: "0 2 1 7 *", timezone: Europe/Berlin, task: {agent: echo, goal: Look.}}
          records: {topic: records, task: {agent: echo, goal: Note it.}}
        """;
    // The schedules' tasks hold four slots.
    String agents = Folders.read(config).replace("slots: 3", "slots: 7");
    Folders.write(config, agents + triggers.replace("HOST", receiver.authority()));
    cluster =
        Cluster.start(folder, Map.of("SECRET", SECRET, "GITHUB", GITHUB, "PASSWORD", PASSWORD));
    int port = Node.freePort();
    gateway = URI.create("http://127.0.0.1:" + Node.freePort());
    second = serve("triggers", port);
    gatewayProcess =
        serve("gateway", gateway.getPort(), "--peer=triggers=http://127.0.0.1:" + port);
    second.awaitOutput("is ready");
    gatewayProcess.awaitOutput("is ready");
  }

  @AfterAll
  static void stop() throws Exception {
    for (AutoCloseable part :
        Stream.of(gatewayProcess, second, cluster, receiver).filter(Objects::nonNull).toList()) {
      part.close();
    }
  }

  @Test
  void callBecomesOneTaskWhoseResultIsPostedInItsTrace() throws Exception {
    String body = "{\"total\": 12345678901234567891, \"shop\": \"é\", \"buyer\": \"ann\"}";
    String[] headers = {"X-Thread", "t1", "traceparent", "00-" + TRACE + "-00f067aa0ba902b7-01"};

    JsonNode first = expect(202, signed(gateway, "orders", "a", body).headers(headers));
    JsonNode again = expect(200, signed(cluster.server(), "orders", "a", body).headers(headers));
    JsonNode free = expect(200, signed(gateway, "orders", "b", "{\"total\": 0}"));

    assertThat(again.path("task_id")).isEqualTo(first.path("task_id"));
    assertThat(free.path("state").asText()).isEqualTo("ignored");
    Post result = receiver.await("/orders", 1).getFirst();
    assertThat(result.headers().getFirst("traceparent")).contains(TRACE);
    assertThat(result.body().at("/output/input")).isEqualTo(PlainJson.parse(body));
    assertThat(Stream.of("task_id", "key", "user", "conversation").map(result.body()::path))
        .extracting(JsonNode::asText)
        .containsExactly(first.path("task_id").asText(), "é", "ann", "t1");
    assertThat(status("orders").path("accepted").asInt()).isEqualTo(1);
  }

  @Test
  void copyOfAGithubCallStartsNothingWhateverItsHeadersSay() throws Exception {
    String push = "payload=" + Urls.escape("{\"ref\": \"main\"}");

    String task = expect(202, github(gateway, push, "push", "1")).path("task_id").asText();
    expect(200, github(cluster.server(), push, "push", "2"));
    expect(200, github(cluster.server(), "{}", "ping", "3"));
    JsonNode relabelled = expect(200, github(gateway, "{}", "push", "4"));

    assertThat(relabelled.path("state").asText()).isEqualTo("ignored");
    assertThat(cluster.awaitReports(task, 1).getFirst().getOutput()).contains("\"ref\":\"main\"");
  }

  @Test
  void badCallsAreRefusedWithTheirCause() throws Exception {
    String large = "\"" + "x".repeat(Limits.WEBHOOK_BYTES) + "\"";
    var chunked =
        BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(large.getBytes(UTF_8)));
    for (URI server : List.of(cluster.server(), gateway)) {
      var altered = signed(server, "orders", "c", "1").POST(BodyPublishers.ofString("2"));
      assertThat(expect(401, altered).toString()).contains("signature");
      expect(401, post(server, "/hooks/orders", "{}"));
      expect(404, signed(server, "ticks", "c", "{}"));
      expect(413, signed(server, "orders", "c", large));
      expect(413, signed(server, "orders", "c", large).POST(chunked));
      expect(400, signed(server, "orders", "c", "{\"sum\": 1}"));
    }

    assertThat(cluster.read(Topic.REJECTIONS))
        .singleElement()
        .satisfies(
            rejection -> {
              assertThat(rejection.getMessage()).contains("when", "total");
              assertThat(UTF_8.decode(rejection.getValue()).toString()).isEqualTo("{\"sum\": 1}");
            });
    assertThat(status("orders").path("rejected").asInt()).isEqualTo(1);
  }

  @Test
  void callsToAPausedOrFullTriggerWaitAndKeepTheirOrder() throws Exception {
    var asReader = post(gateway, "/api/v1/triggers/single/pause", "{}");
    expect(403, asReader.header("Authorization", "Bearer " + READER));
    cluster.muster("triggers", "pause", "single").expectExit(0);
    String first = expect(202, signed(gateway, "single", "a", "1")).path("task_id").asText();
    String next = expect(202, signed(gateway, "single", "b", "2")).path("task_id").asText();
    expect(200, signed(cluster.server(), "single", "a", "1"));
    assertThat(status("single").path("lag").asInt()).isEqualTo(2);

    cluster.muster("triggers", "resume", "single").expectExit(0);
    scripts.awaitStarts(first, 1);
    Patience.until("only one waits", () -> status("single").path("lag").asInt() == 1);
    assertThat(scripts.starts(next)).isZero();

    scripts.release(first);
    scripts.release(next);
    Patience.until("both have ended", () -> status("single").path("succeeded").asInt() == 2);
    Patience.until("none waits", () -> status("single").path("lag").asInt() == 0);
    assertThat(cluster.muster("triggers", "pause", "singel").expectExit(2).err())
        .contains("'single'");
  }

  @Test
  void firingWaitsForTheTaskBeforeItAndThenOnlyTheLatestRuns() throws Exception {
    Patience.until("one has started", () -> ticks().size() == 1);
    Patience.until(
        "several firings are overdue",
        () -> nextFiring("ticks").isBefore(Instant.now().minusSeconds(3)));
    assertThat(ticks()).hasSize(1);

    scripts.release(ticks().getFirst());

    Patience.until("some were skipped", () -> status("ticks").path("skipped").asInt() >= 3);
    Patience.until("the next has started", () -> ticks().size() == 2);
    assertThat(ticks()).allMatch(id -> id.matches("ticks\\.\\d{8}T\\d{6}Z"));
    assertThat(nextFiring("yearly").toString()).endsWith("-07-01T00:00:00Z");
  }

  @Test
  void overlappingFiringsRunSideBySideUpToMaxPending() throws Exception {
    Patience.until("three have started", () -> begun("many").size() == 3);
    Patience.until(
        "further firings are overdue",
        () -> nextFiring("many").isBefore(Instant.now().minusSeconds(2)));
    assertThat(begun("many")).hasSize(3);

    cluster.muster("triggers", "pause", "many").expectExit(0);
    begun("many").forEach(scripts::release);
    Patience.until("they have ended", () -> status("many").path("succeeded").asInt() == 3);
  }

  @Test
  void erasedUsersUndeliveredResultIsNeverPosted() throws Exception {
    receiver.down.add("/private");
    expect(202, signed(gateway, "private", "a", "\"eve\""));
    Patience.until("it waits", () -> status("private").path("backlog").asInt() == 1);

    cluster.muster("erase", "--user", "eve", "--yes").expectExit(0);
    Patience.until("it is dropped", () -> status("private").path("pending").asInt() == 0);
    assertThat(status("private").path("problems")).isEmpty();
    receiver.down.remove("/private");
    expect(200, signed(gateway, "private", "a", "\"eve\""));
    expect(202, signed(gateway, "private", "b", "\"max\""));

    Post first = receiver.await("/private", 1).getFirst();
    assertThat(first.body().path("user").asText()).isEqualTo("max");
  }

  @Test
  void lagIsShownAndMeasured() throws Exception {
    cluster.muster("triggers", "pause", "records").expectExit(0);
    try (var producer = cluster.connection().producer()) {
      Stream.of("1", "2", "{")
          .forEach(value -> producer.send(new ProducerRecord<>("records", value.getBytes(UTF_8))));
    }

    assertThat(status("records").path("lag").asInt()).isEqualTo(3);
    Patience.until(
        "the metrics show it",
        () ->
            send(HttpRequest.newBuilder(cluster.server().resolve("/metrics")))
                .body()
                .contains("muster_trigger_lag{trigger=\"records\"} 3"));
    assertThat(cluster.muster("triggers").out())
        .containsPattern("records +topic records +paused +3 ");
  }

  /** It comes last, as every test without an order is in the middle. */
  @Test
  @Order(Integer.MAX_VALUE)
  void backlogPauseAndCountsOutlastACrashOfEveryInstance() throws Exception {
    receiver.down.add("/stuck");
    expect(202, signed(gateway, "stuck", "a", "1"));
    Patience.until("it is tried again", () -> receiver.posts("/stuck").size() >= 2);
    expect(202, signed(gateway, "stuck", "b", "2"));
    Patience.until("both wait", () -> status("stuck").path("backlog").asInt() == 2);
    assertThat(status("stuck").path("problems").toString()).contains("HTTP 503");
    int delivered = receiver.posts("/orders").size();
    String order = "{\"total\": 1, \"shop\": \"s\", \"buyer\": \"bo\"}";
    expect(202, signed(gateway, "orders", "z", order).header("X-Thread", "t2"));
    receiver.await("/orders", delivered + 1);
    cluster.muster("triggers", "pause", "pushes").expectExit(0);
    String held = expect(202, github(gateway, "[1]", "push", "5")).path("task_id").asText();
    String shown = cluster.muster("triggers", "--json").out() + cluster.dev().output();

    second.kill();
    cluster.dev().kill();
    receiver.down.clear();
    cluster.restart();

    List<Post> results = receiver.await("/stuck", 2);
    assertThat(results)
        .extracting(post -> post.body().at("/output/input").asInt())
        .containsExactly(1, 2);
    assertThat(results.getFirst().headers().get("webhook-id"))
        .isEqualTo(receiver.posts("/stuck").getFirst().headers().get("webhook-id"));
    Patience.until("none waits", () -> status("stuck").path("pending").asInt() == 0);
    assertThat(status("stuck").path("succeeded").asInt()).isEqualTo(2);
    assertThat(status("pushes").path("paused").asBoolean()).isTrue();
    cluster.muster("triggers", "resume", "pushes").expectExit(0);
    assertThat(cluster.awaitReports(held, 1).getFirst().getOutput()).contains("[1]");
    expect(200, signed(cluster.server(), "stuck", "a", "1"));
    List<String> before = ticks();
    before.forEach(scripts::release);
    Patience.until("the schedule goes on", () -> ticks().size() > before.size());
    assertThat(cluster.read(Topic.REPORTS)).extracting(Report::getTaskId).doesNotHaveDuplicates();
    assertThat(shown + second.output() + storedByKafka())
        .contains("HTTP 503")
        .doesNotContain(SECRET.substring("whsec_".length()), GITHUB, PASSWORD);
  }

  private static String storedByKafka() throws Exception {
    var stored = new StringBuilder();
    try (Stream<Path> files = Files.walk(cluster.data())) {
      for (Path log : files.filter(file -> file.toString().matches(".*/\\d{20}\\.log")).toList()) {
        stored.append(Files.readString(log, ISO_8859_1));
      }
    }
    assertThat(stored).contains("stuck/");
    return stored.toString();
  }

  private static List<String> ticks() throws Exception {
    return begun("ticks");
  }

  /** A trigger's tasks that have begun, by the files that they left. */
  private static List<String> begun(String trigger) throws Exception {
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(name -> name.startsWith(trigger + ".") && name.endsWith(".pids"))
          .map(name -> name.replace(".pids", ""))
          .toList();
    }
  }

  private static Instant nextFiring(String trigger) {
    return Instant.parse(status(trigger).path("next_firing").asText());
  }

  private static JsonNode status(String trigger) {
    return cluster.muster("triggers", "--json").expectExit(0).json().stream()
        .filter(status -> status.path("name").asText().equals(trigger))
        .findFirst()
        .orElseThrow();
  }

  private static HttpRequest.Builder signed(URI server, String trigger, String id, String body)
      throws Exception {
    long now = Instant.now().getEpochSecond();
    return post(server, "/hooks/" + trigger, body)
        .header("webhook-id", id)
        .header("webhook-timestamp", String.valueOf(now))
        .header("webhook-signature", new Webhook(SECRET).sign(id, now, body));
  }

  private static HttpRequest.Builder github(URI server, String body, String event, String id) {
    var signature = Hashing.hmacSha256(GITHUB.getBytes(UTF_8)).hashString(body, UTF_8);
    return post(server, "/hooks/pushes", body)
        .setHeader("Content-Type", "application/x-www-form-urlencoded")
        .header("X-GitHub-Event", event)
        .header("X-GitHub-Delivery", id)
        .header("X-Hub-Signature-256", "sha256=" + signature);
  }

  private static HttpRequest.Builder post(URI server, String path, String body) {
    return HttpRequest.newBuilder(server.resolve(path))
        .header("Content-Type", "application/json")
        .POST(BodyPublishers.ofString(body));
  }

  private static JsonNode expect(int status, HttpRequest.Builder request) throws Exception {
    HttpResponse<String> reply = send(request);
    assertThat(reply.statusCode()).as(reply.body()).isEqualTo(status);
    return PlainJson.parse(reply.body());
  }

  private static HttpResponse<String> send(HttpRequest.Builder request) throws Exception {
    return HTTP.send(request.timeout(Patience.LIMIT).build(), HttpResponse.BodyHandlers.ofString());
  }

  private static MusterProcess serve(String role, int port, String... options) {
    List<Object> command = new ArrayList<>(List.of("serve", role, "--config", "muster.yaml"));
    command.addAll(List.of("--port", port, "--data", folder.resolve(role)));
    command.addAll(List.of("--bootstrap-servers", cluster.connection().bootstrapServers()));
    command.addAll(List.of("--schema-registry-url", cluster.server() + "/registry"));
    command.addAll(List.of(options));
    var environment =
        Map.of(
            "SECRET",
            SECRET,
            "GITHUB",
            GITHUB,
            "PASSWORD",
            PASSWORD,
            "MUSTER_TOKENS",
            "reader:read:" + READER);
    return MusterProcess.start(folder, environment, command.toArray());
  }
}
