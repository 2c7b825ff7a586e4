package dev.muster.scheduler.wiring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.infra.EmbeddedKafka;
import dev.muster.kit.ServiceSettings;
import dev.muster.scheduler.Commands;
import dev.muster.scheduler.audit.Audit;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.AgentOffer;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Heartbeat;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.admission.Leave;
import dev.muster.schemas.admission.Pong;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.schemas.topics.TopicSetup;
import io.micronaut.context.ApplicationContext;
import io.micronaut.runtime.server.EmbeddedServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class SchedulerServiceIT {
  private static final HttpClient HTTP = HttpClient.newHttpClient();
  private static final FlakyRegistry REGISTRY = new FlakyRegistry();

  @TempDir static Path folder;
  private static EmbeddedKafka kafka;
  private static Connection connection;
  private static Producer<String, byte[]> producer;
  private static EmbeddedServer server;

  @BeforeAll
  static void start() throws Exception {
    kafka = EmbeddedKafka.start(folder.resolve("kafka"), 0);
    connection = connect(Namespace.DEFAULT);
    new TopicSetup(connection).create();
    producer = connection.producer();
    startScheduler("state");
  }

  @AfterAll
  static void stop() throws Exception {
    server.getApplicationContext().close();
    producer.close();
    kafka.close();
  }

  @Test
  void badRecordsBetweenGoodOnesAreRejectedOnceEachEvenAcrossARestart() throws Exception {
    publish(Commands.request("before"));
    List<Long> bad =
        List.of(
            publish(new byte[] {'{', '}'}),
            publish((byte[]) null),
            publish(new byte[] {0, 0, 0, 9, 9, 1}));
    publish(Commands.request("after"));

    assertThat(get("tasks/before").at("/why/blocker").asText()).isEqualTo("NO_WORKER");
    assertThat(get("tasks/after").at("/request/goal").asText()).isEqualTo("Do it.");
    restart("state");
    publish(Commands.request("later"));
    get("tasks/later");
    assertThat(rejectedOf("muster.requests")).isEqualTo(bad);
  }

  @Test
  void registryOutageHoldsUpARequestButRejectsNothingAndDelaysNoCommand() throws Exception {
    Schema older =
        SchemaBuilder.record("TaskRequest")
            .fields()
            .requiredString("task_id")
            .requiredString("agent")
            .requiredString("goal")
            .endRecord();
    int id = REGISTRY.idOf("muster.requests-value", older);
    int checks = REGISTRY.latestChecks.get();
    REGISTRY.down = true;
    long offset;
    try {
      offset = publish(HexFormat.of().parseHex("00%08x02770261026f".formatted(id)));
      await().until(() -> REGISTRY.failedLookUps.get() >= 2);

      operate("during-outage", new Stop(null, "some-run"));

      assertThat(send("tasks/w").statusCode()).isEqualTo(404);
    } finally {
      REGISTRY.down = false;
    }
    assertThat(get("tasks/w").at("/request/goal").asText()).isEqualTo("o");
    assertThat(rejectedOf("muster.requests")).doesNotContain(offset);
    await().until(() -> REGISTRY.latestChecks.get() > checks);
  }

  @Test
  void withoutTheirGroupsTheSchedulerAndIntakeRepeatNothingAndNameWhatWasDeleted()
      throws Exception {
    publish(Commands.request("read"));
    get("tasks/read");
    operate("given-once", new Stop("read", null));
    long bad = producer.send(new ProducerRecord<>("muster.control", new byte[1])).get().offset();
    await().until(() -> rejectedOf("muster.control").contains(bad));
    loseGroups();
    int decided = committed(Topic.DECISIONS).size();
    startScheduler("state");

    publish(Commands.request("new"));
    get("tasks/new");
    operate("new-command", new Stop("unknown", null));
    assertThat(committed(Topic.DECISIONS).stream().skip(decided))
        .filteredOn(event -> !(event.getBody() instanceof Report))
        .map(event -> event.getBody() instanceof Ack ack ? ack.getCommandId() : event.getTaskId())
        .containsExactly("new", "new-command");
    assertThat(rejectedOf("muster.control")).containsExactly(bad);
    assertThat(get("/health").path("status").asText()).isEqualTo("UP");
    assertThat(Audit.run(connection).difference()).isNull();

    loseGroups();
    long lost = publish(connection.serde(Topic.REQUESTS).encode(Commands.request("lost")));
    publish(Commands.request("kept"));
    try (Admin admin = connection.admin()) {
      var requests = new TopicPartition("muster.requests", 0);
      admin.deleteRecords(Map.of(requests, RecordsToDelete.beforeOffset(lost + 1))).all().get();
    }
    startScheduler("state");

    get("tasks/kept");
    JsonNode health = get("/health");
    assertThat(health.path("status").asText()).isEqualTo("DEGRADED");
    assertThat(health.at("/warnings/0").asText())
        .startsWith("intake-requests: offsets %d to %<d of muster.requests-0".formatted(lost));
    assertThat(send("/metrics").body())
        .contains("muster_incidents_total{kind=\"input_lost\",part=\"intake-requests\"} 1.0");
  }

  @Test
  void stopOfALargeRunEndsEveryTaskOnceThoughTheStateIsRebuiltMeanwhile() throws Exception {
    int tasks = 2_000;
    for (int i = 0; i < tasks; i++) {
      TaskRequest request = Commands.request("big-" + i);
      request.setRunId("big");
      producer.send(connection.record(Topic.REQUESTS, null, request));
    }
    await().until(() -> get("runs/big").path("tasks").asInt() == tasks);
    JsonNode page = get("tasks?run=big&limit=1000");
    assertThat(get("tasks?run=big&after=" + page.path("next").asText()).at("/tasks/0/task/task_id"))
        .hasToString("\"big-1000\"");

    operate("stop-big", new Stop(null, "big"));
    restart("empty-state");

    await().until(() -> get("runs/big").path("live").asInt() == 0);
    assertThat(committed(Topic.REPORTS))
        .filteredOn(report -> report.getRunId().equals("big"))
        .allMatch(report -> report.getReason() == Reason.STOPPED)
        .map(Report::getTaskId)
        .hasSize(tasks)
        .doesNotHaveDuplicates();
    Audit.Result audit = Audit.run(connection);
    assertThat(audit.difference()).isNull();
    assertThat(audit.decisions()).isGreaterThan(2L * tasks);
  }

  @Test
  void aReportLeavesAheadOfItsStateAndIsNotWrittenAgainWhenThatIsAborted() throws Exception {
    publish(Commands.request("ahead"));
    get("tasks/ahead");

    CommitHold.gate = new CompletableFuture<>();
    try {
      var stop = new Command("end", "tester", new Stop("ahead", null));
      producer.send(connection.record(Topic.CONTROL, null, stop));
      await().until(() -> reported().contains("ahead"));
      BrokerFaults.abortOpenTransactions(connection);
    } finally {
      CommitHold.gate.complete(null);
    }

    await().until(() -> get("tasks/ahead").at("/task/phase").asText().equals("ENDED"));
    publish(Commands.request("behind"));
    get("tasks/behind");
    operate("end-behind", new Stop("behind", null));
    assertThat(reported()).containsOnlyOnce("ahead", "behind");
  }

  @Test
  void aSchedulerThatTakesOverAnswersOnlyOnceItHasDecidedAllThatTheLastMayHave() throws Exception {
    publish(Commands.request("taken-over"));
    get("tasks/taken-over");
    server.getApplicationContext().close();
    for (int i = 0; i < 1_500; i++) {
      producer.send(connection.record(Topic.ADMISSION, null, Commands.of(new Leave("nobody"))));
    }
    var stop = new Command("end-taken-over", "tester", new Stop("taken-over", null));
    producer.send(connection.record(Topic.ADMISSION, null, stop)).get();

    startScheduler("state");

    assertThat(get("tasks/taken-over").at("/task/phase").asText()).isEqualTo("ENDED");
  }

  @Test
  void aDispatchLeavesAheadOfTheCommitAndComesAgainUnchangedWhenThatIsAborted() throws Exception {
    var offer = List.of(new AgentOffer("early", null));
    Join join =
        Join.newBuilder().setWorkerId("w1").setPartition(0).setCapacity(1).setAgents(offer).build();
    TaskRequest request = Commands.request("early");
    request.setAgent("early");
    Callable<List<Event>> dispatches =
        () ->
            committed(Topic.DISPATCH).stream()
                .filter(event -> event.getBody() instanceof Dispatch)
                .toList();
    publish(request);
    get("tasks/early");

    CommitHold.gate = new CompletableFuture<>();
    try {
      producer.send(connection.record(Topic.ADMISSION, null, Commands.of(join)));
      await().until(dispatches, sent -> sent.size() == 1);
      BrokerFaults.abortOpenTransactions(connection);
    } finally {
      CommitHold.gate.complete(null);
    }

    List<Event> sent = await().until(dispatches, events -> events.size() == 2);
    assertThat(sent.getLast()).isEqualTo(sent.getFirst());
    operate("end-early", new Stop("early", null));
    producer.send(connection.record(Topic.ADMISSION, null, Commands.of(new Leave("w1"))));
    await().until(() -> reported().contains("early"));
  }

  @Test
  void anIdleWorkersHeartbeatsNeedNoCommitAndTheirAnswersAreRecordedWithTheNext() throws Exception {
    Join join =
        Join.newBuilder()
            .setWorkerId("idle")
            .setPartition(0)
            .setCapacity(1)
            .setAgents(List.of())
            .build();
    producer.send(connection.record(Topic.ADMISSION, null, Commands.of(join)));
    operate("before-beats", new Stop(null, "no-run"));

    for (long beat = 1; beat <= 3; beat++) {
      var heartbeat = new Heartbeat("idle", beat, 0L, List.of(), false);
      producer.send(connection.record(Topic.ADMISSION, null, new Command(null, null, heartbeat)));
    }
    await().until(() -> pongs(Topic.DISPATCH).size() == 3);
    // Only closing commits them, unless another test's tasks keep the clock ticking.
    restart("state");
    producer.send(connection.record(Topic.ADMISSION, null, Commands.of(new Leave("idle"))));
    operate("after-beats", new Stop(null, "no-run"));

    assertThat(pongs(Topic.DECISIONS)).containsExactly(1L, 2L, 3L);
    assertThat(Audit.run(connection).difference()).isNull();
  }

  @Test
  void aReportThatAnEarlierSchedulerLeftUncommittedDoesNotCountAsWritten() throws Exception {
    publish(Commands.request("open"));
    get("tasks/open");
    var settings = Map.of("transactional.id", "muster.scheduler-results");
    try (var earlier = connection.producer(settings);
        Admin admin = connection.admin()) {
      var topics = admin.describeTopics(List.of("muster.admission")).allTopicNames().get();
      String cause = "999999999.0@" + topics.get("muster.admission").topicId();
      earlier.initTransactions();
      earlier.beginTransaction();
      for (int i = 0; i < 40; i++) {
        var record = new ProducerRecord<>("muster.reports", "open", new byte[1]);
        record.headers().add("muster-cause", cause.getBytes(StandardCharsets.UTF_8));
        earlier.send(record);
      }
      earlier.flush();

      operate("end-open", new Stop("open", null));
    }

    assertThat(reported()).containsOnlyOnce("open").doesNotHaveDuplicates();
  }

  @Test
  void aBrokenInvariantIsCountedAndShownWhileTheSchedulerStaysReady() throws Exception {
    var unstorable =
        Join.newBuilder()
            .setWorkerId("w".repeat(9_000))
            .setPartition(0)
            .setCapacity(1)
            .setAgents(List.of())
            .build();
    long offset =
        producer
            .send(connection.record(Topic.ADMISSION, null, Commands.of(unstorable)))
            .get()
            .offset();

    await()
        .untilAsserted(
            () ->
                assertThat(get("/health").path("warnings").toString())
                    .contains("scheduler: an invariant was broken at offset " + offset));
    assertThat(send("/metrics").body())
        .contains("muster_incidents_total{kind=\"broken_invariant\",part=\"scheduler\"} 1.0");
  }

  @Test
  void metricsSayWhichAgentsTasksWaitAndWhy() throws Exception {
    TaskRequest request = Commands.request("measured");
    request.setAgent("a \"quoted\" agent");
    publish(request);
    get("tasks/measured");

    assertThat(send("/metrics").body().lines())
        .contains(
            "muster_queue_depth{agent=\"a \\\"quoted\\\" agent\",reason=\"no_worker\"} 1.0",
            "muster_queue_depth{agent=\"a \\\"quoted\\\" agent\",reason=\"slots\"} 0.0",
            "muster_slots 8.0",
            "muster_tokens_total 0.0",
            "muster_cost_usd_total 0.0",
            "muster_ready{part=\"intake-requests\"} 1.0")
        .anyMatch(line -> line.startsWith("muster_lag{service=\"scheduler\"}"));
  }

  @Test
  void startUpNamesWhatIsWrongWithTopicsThatSomeoneElseCreated() throws Exception {
    Connection other = connect(new Namespace("other"));
    try (Admin admin = other.admin()) {
      admin.createTopics(
          List.of(new NewTopic("other.admission", Optional.of(2), Optional.empty())));
      await().until(() -> admin.listTopics().names().get().contains("other.admission"));
    }

    assertThatThrownBy(new TopicSetup(other)::check)
        .hasMessageFindingMatch("missing.*other.requests")
        .hasMessageContaining("other.admission has 2 partitions")
        .hasMessageContaining("other.admission has message.timestamp.type=CreateTime");
    assertThat(new TopicSetup(connection).problems()).isEmpty();
  }

  private static List<Long> pongs(Topic<Event> topic) {
    return committed(topic).stream()
        .flatMap(event -> event.getBody() instanceof Pong pong ? Stream.of(pong.getBeat()) : null)
        .toList();
  }

  private static List<String> reported() {
    return committed(Topic.REPORTS).stream().map(Report::getTaskId).toList();
  }

  private static Connection connect(Namespace namespace) {
    return new Connection(
        namespace, Map.of("bootstrap.servers", kafka.bootstrapServers()), REGISTRY);
  }

  private static void startScheduler(String state) {
    server =
        ApplicationContext.builder()
            .deduceEnvironment(false)
            .singletons(
                connection,
                new ServiceSettings(
                    folder.resolve(state),
                    "local",
                    "",
                    0,
                    Map.of("producer.interceptor.classes", CommitHold.class.getName())))
            .properties(
                Map.of(
                    "muster.roles.scheduler",
                    true,
                    "micronaut.server.host",
                    "127.0.0.1",
                    "micronaut.server.port",
                    -1))
            .run(EmbeddedServer.class);
  }

  /** Leaves the scheduler stopped. */
  private static void loseGroups() {
    server.getApplicationContext().close();
    BrokerFaults.deleteGroups(connection);
  }

  private static List<Long> rejectedOf(String topic) {
    return committed(Topic.REJECTIONS).stream()
        .filter(rejection -> rejection.getTopic().equals(topic))
        .map(Rejection::getOffset)
        .toList();
  }

  private static void restart(String state) {
    server.getApplicationContext().close();
    startScheduler(state);
  }

  private static void publish(TaskRequest request) throws Exception {
    publish(connection.serde(Topic.REQUESTS).encode(request));
  }

  private static long publish(byte @Nullable [] value) throws Exception {
    return producer.send(new ProducerRecord<>("muster.requests", value)).get().offset();
  }

  private static void operate(String id, Object body) {
    producer.send(connection.record(Topic.CONTROL, id, new Command(id, "tester", body)));
    Predicate<Object> answers = each -> each instanceof Ack ack && id.equals(ack.getCommandId());
    await()
        .until(() -> committed(Topic.DECISIONS).stream().anyMatch(e -> answers.test(e.getBody())));
  }

  private static <V extends SpecificRecord> List<V> committed(Topic<V> topic) {
    List<V> values = new ArrayList<>();
    try (var reader = new TopicReader(connection, topic)) {
      reader.seek(0);
      while (!reader.isCaughtUp()) {
        reader.poll(Duration.ofMillis(50)).forEach(r -> values.add(connection.decode(topic, r)));
      }
    }
    return values;
  }

  private static JsonNode get(String path) {
    return PlainJson.parse(await().until(() -> send(path), r -> r.statusCode() == 200).body());
  }

  private static HttpResponse<String> send(String path) throws Exception {
    URI uri = URI.create("http://127.0.0.1:" + server.getPort() + "/api/v1/").resolve(path);
    return HTTP.send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofString());
  }

  private static ConditionFactory await() {
    return Awaitility.await().pollDelay(Duration.ZERO).atMost(Duration.ofMinutes(2));
  }
}
