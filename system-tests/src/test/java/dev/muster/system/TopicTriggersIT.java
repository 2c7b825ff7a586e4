package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Agent;
import dev.muster.api.Outcome;
import dev.muster.api.TaskContext;
import dev.muster.config.ConfigFile;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.trigger.TriggerProgress;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.config.TriggersConfig;
import dev.muster.trigger.service.TriggerService;
import dev.muster.trigger.state.KafkaCalls;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.MemberToRemove;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Triggers between topics: in {@code dev}, in {@code serve}, and as instances in this JVM. */
@Tag("full")
class TopicTriggersIT {
  private static final String TRACE = "00-" + "a".repeat(32) + "-" + "b".repeat(16) + "-01";
  private static final String ECHO = "task: {agent: echo, goal: g}";

  @TempDir static Path folder;
  private static Cluster cluster;
  private static Connection connection;
  private static UserTopics topics;

  private final List<TriggerService> instances = new ArrayList<>();

  /** Gives its input back. One that names a file under {@code after} first waits for it. */
  public static final class Echo implements Agent {
    @Override
    public Outcome run(TaskContext context) throws InterruptedException {
      JsonNode input = context.input();
      while (input.has("after") && !Files.exists(Path.of(input.get("after").asText()))) {
        Thread.sleep(20);
      }
      return Outcome.succeeded("", input);
    }
  }

  @BeforeAll
  static void start() throws IOException {
    PluginJar.write(folder.resolve("agents.jar"), TopicTriggersIT.class);
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        plugins: [agents.jar]
        limits: {slots: 64}
        agents:
          echo: {kind: java, class: dev.muster.system.TopicTriggersIT$Echo}
        triggers:
          tickets:
            topic: tickets
            when: value.n >= 0
            user: headers['user']
            task: {agent: echo, goal: Sort it.}
            to: {topic: sorted}
        """);
    cluster = Cluster.start(folder);
    connection = cluster.connection();
    topics = new UserTopics(connection);
  }

  @AfterEach
  void closeInstances() {
    instances.forEach(TriggerService::beginClosing);
    instances.forEach(TriggerService::close);
  }

  @AfterAll
  static void stop() {
    topics.close();
    cluster.close();
  }

  @Test
  void devRunsATriggerAndNobodyElseWritesItsSink() {
    var forged =
        TaskRequest.newBuilder()
            .setTaskId("tickets.forged")
            .setAgent("echo")
            .setGoal("")
            .setLabels(Map.of("muster.trigger", "tickets"));
    cluster.publish(List.of(forged.build(), forged.setLabels(Map.of()).build()));
    cluster.awaitReports("tickets.forged", 1);
    byte[] key = {0, -1};
    var good = new ProducerRecord<>("tickets", key, "{\"n\": 1}".getBytes(UTF_8));
    good.headers().add("traceparent", TRACE.getBytes(UTF_8)).add("user", "ann".getBytes(UTF_8));
    try (var aborting = connection.byteProducer(Map.of("transactional.id", "user"))) {
      aborting.initTransactions();
      aborting.beginTransaction();
      aborting.send(UserTopics.record("tickets", "a", "{aborted"));
      aborting.flush();
      aborting.abortTransaction();
    }
    Stream.of("{broken", "{}", "{\"n\": -1}", null)
        .forEach(bad -> topics.write("tickets", "a", bad));
    topics.write(Stream.of(good));

    var results = topics.await("sorted", 1);

    assertThat(results).hasSize(1);
    assertThat(results.getFirst().key()).isEqualTo(key);
    assertThat(results.getFirst().headers().lastHeader("traceparent").value())
        .asString()
        .isEqualTo(TRACE);
    JsonNode report = PlainJson.parse(UserTopics.text(results.getFirst().value()));
    assertThat(report.get("output")).hasToString("{\"n\":1}");
    assertThat(report.get("user").asText()).isEqualTo("ann");
    assertThat(report.at("/labels/muster.trigger").asText()).isEqualTo("tickets");
    assertThat(report.at("/source/offset").asLong())
        .isEqualTo(topics.read("tickets").getLast().offset());
    assertThat(rejections("tickets"))
        .map(each -> UTF_8.decode(each.getValue()).toString())
        .containsExactly("{broken", "{}");
    cluster.muster("audit", "admission").expectExit(0);
  }

  @Test
  void eachRecordHasOneResultThroughKillsAndRebalances() {
    topics.create("crash-in", 4, Map.of());
    topics.create("crash-out", 2, Map.of());
    String entry = "from: earliest, max_pending: 40, to: {topic: crash-out, value: report.output}";
    Path config = folder.resolve("crash.yaml");
    Folders.write(config, yaml("crash", entry));
    topics.writeNumbers("crash-in", 0, 400, 20);
    topics.write("crash-in", "k0", "{broken");
    topics.writeNumbers("crash-in", 400, 800, 20);

    try (Fleet fleet =
        Fleet.on(folder, connection.bootstrapServers(), connection.registry().url())) {
      Node served = fleet.serve("triggers", "triggers", "--config", config, "--instance-id", "a");
      topics.await("crash-out", 40);
      served.kill();
      run("a", "crash", entry);
      topics.await("crash-out", 300);
      run("b", "crash", entry);
      topics.writeNumbers("crash-in", 800, 1_000, 20);
      topics.await("crash-out", 1_000);
    }

    Map<String, List<String>> sent = UserTopics.byKey(topics.read("crash-in"));
    sent.get("k0").remove("{broken");
    assertThat(UserTopics.byKey(topics.read("crash-out"))).isEqualTo(sent);
    assertThat(rejections("crash-in")).hasSize(1);
  }

  @Test
  void rewoundOffsetsAndAnEditBringNoRecordBack() {
    topics.create("rewind-in", 1, Map.of());
    topics.create("rewind-out", 1, Map.of());
    topics.write("rewind-in", "k", "\"before the trigger\"");
    String sink = "to: {topic: rewind-out, value: report.output}";
    TriggerService service = run("a", "rewind", sink);
    Stream.of("1", "{broken", "2").forEach(value -> topics.write("rewind-in", "k", value));
    topics.await("rewind-out", 2);
    service.apply(List.of());

    moveOffset("rewind", 0);
    service.apply(parse("rewind", "when: value > 2 || value.fails, " + sink));
    topics.write("rewind-in", "k", 3);
    topics.await("rewind-out", 3);
    service.apply(List.of());
    topics.write("rewind-in", "k", "\"skipped\"");
    topics.write("rewind-in", "k", 4);
    moveOffset("rewind", 6);
    service.apply(parse("rewind", sink));

    assertThat(values("rewind-out", 4)).containsExactly("1", "2", "3", "4");
    assertThat(rejections("rewind-in")).hasSize(1);
    // So the scheduler's window for duplicates has no part in it.
    assertThat(submits("rewind")).hasSize(4);
  }

  @Test
  void aTopicThatIsMadeAnewHoldsNewRecords() {
    topics.create("anew-out", 1, Map.of());
    TriggerService service = run("a", "anew", "to: {topic: anew-out, value: report.output}");
    assertThat(service.warnings()).containsExactly("anew waits: the topic anew-in does not exist");
    topics.create("anew-in", 1, Map.of());
    topics.writeNumbers("anew-in", 0, 2, 1);
    topics.await("anew-out", 2);

    KafkaCalls.await(topics.admin.deleteTopics(List.of("anew-in")).all());
    topics.create("anew-in", 1, Map.of());
    try (var fresh = new UserTopics(connection)) {
      fresh.writeNumbers("anew-in", 2, 6, 1);
    }

    assertThat(values("anew-out", 6)).containsExactly("0", "1", "2", "3", "4", "5");
  }

  @Test
  void maxPendingHoldsAlsoAfterARestartAndResultsKeepTheirKeysOrder() {
    topics.create("held-in", 1, Map.of());
    topics.create("held-out", 1, Map.of());
    Path go = folder.resolve("go");
    String entry = "max_pending: 3, key: 'null', to: {topic: held-out, value: input.n}";
    TriggerService first = run("a", "held", entry);
    topics.write("held-in", "k", "{\"n\": 0, \"after\": \"" + go + "\"}");
    IntStream.range(1, 8).forEach(n -> topics.write("held-in", "k", "{\"n\": " + n + "}"));
    Patience.until("two tasks have ended", () -> progress(first, "held").getSucceeded() == 2);
    first.apply(List.of());

    long end = stateEnd();
    TriggerService second = run("a", "held", entry);
    Patience.until("both parts have committed", () -> stateEnd() >= end + 4);
    assertThat(progress(second, "held").getPending()).isEqualTo(3);
    assertThat(submits("held")).hasSize(3);
    assertThat(topics.read("held-out")).isEmpty();
    Folders.write(go, "");

    assertThat(values("held-out", 8)).containsExactly("0", "1", "2", "3", "4", "5", "6", "7");
  }

  @Test
  void aResultThatCannotBeWrittenIsRejectedAndAMissingSinkIsWaitedFor() {
    topics.create("odd-in", 1, Map.of());
    TriggerService service = run("a", "odd", "to: {topic: odd-out, value: report.output.v}");
    topics.write("odd-in", "k", "{\"v\": 1}");
    topics.write("odd-in", "k", "{\"v\": \"" + "x".repeat(2_000) + "\"}");
    topics.write("odd-in", "k", "{}");
    topics.write("odd-in", null, "{\"v\": 2}");
    topics.write("odd-in", "k", "{\"v\": null}");
    String fits = '"' + "y".repeat(700) + '"';
    IntStream.range(0, 5).forEach(n -> topics.write("odd-in", "k", "{\"v\": " + fits + "}"));
    Patience.until("all results wait", () -> progress(service, "odd").getBacklog() == 10);
    assertThat(progress(service, "odd").getProblem()).isEqualTo("the topic odd-out does not exist");

    topics.create("odd-out", 1, Map.of("max.message.bytes", "1000", "cleanup.policy", "compact"));

    assertThat(values("odd-out", 7)).containsExactly("1", null, fits, fits, fits, fits, fits);
    Patience.until("all are settled", () -> progress(service, "odd").getPending() == 0);
    assertThat(rejections("odd-in"))
        .map(Rejection::getMessage)
        .satisfiesExactlyInAnyOrder(
            message -> assertThat(message).contains("the limit for odd-out is 1000"),
            message -> assertThat(message).contains("to.value: "),
            message -> assertThat(message).contains("has no key, and odd-out is compacted"));
  }

  @Test
  void aResumedTaskHasASecondResult() {
    topics.create("again-in", 1, Map.of());
    topics.create("again-out", 1, Map.of());
    Path go = folder.resolve("again");
    TriggerService service =
        run(
            "a",
            "again",
            "to: {topic: again-out, value: '[report.generation, report.status, input.n]'}");
    topics.write("again-in", "k", "{\"n\": 5, \"after\": \"" + go + "\"}");
    Patience.until("the task is accepted", () -> progress(service, "again").getAccepted() == 1);
    String id = submits("again").getFirst().getRequest().getTaskId();
    cluster.muster("stop", id).expectExit(0);
    topics.await("again-out", 1);

    Folders.write(go, "");
    cluster.muster("resume", id).expectExit(0);

    assertThat(UserTopics.byKey(topics.await("again-out", 2)))
        .isEqualTo(Map.of("k", List.of("[1,\"FAILED\",5]", "[2,\"SUCCEEDED\",5]")));
  }

  private TriggerService run(String instance, String name, String keys) {
    var service = new TriggerService(connection, instance);
    instances.add(service);
    service.apply(parse(name, keys));
    return service;
  }

  private static String yaml(String name, String keys) {
    return "triggers: {%s: {topic: %s-in, %s, %s}}".formatted(name, name, ECHO, keys);
  }

  private static List<Trigger> parse(String name, String keys) {
    var project =
        ConfigFile.parse(yaml(name, keys).getBytes(UTF_8), folder.resolve("t.yaml"), Map.of());
    return TriggersConfig.read(project, connection.namespace());
  }

  private static TriggerProgress progress(TriggerService service, String name) {
    return service.context().states().awaitProgress(name);
  }

  private static long stateEnd() {
    return KafkaCalls.endOf(topics.admin, connection.name(Topic.TRIGGER_STATE));
  }

  private static void moveOffset(String name, long offset) {
    String group = "muster.triggers-" + name + ".source";
    var member = new RemoveMembersFromConsumerGroupOptions(List.of(new MemberToRemove("a")));
    var unused = topics.admin.removeMembersFromConsumerGroup(group, member);
    var offsets = Map.of(new TopicPartition(name + "-in", 0), new OffsetAndMetadata(offset));
    Patience.until(
        "the group is empty, and takes the offset",
        () ->
            topics
                .admin
                .alterConsumerGroupOffsets(group, offsets)
                .all()
                .toCompletionStage()
                .handle((done, failure) -> failure == null)
                .toCompletableFuture()
                .get());
  }

  private static List<String> values(String topic, int count) {
    return topics.await(topic, count).stream().map(each -> UserTopics.text(each.value())).toList();
  }

  private static List<Rejection> rejections(String topic) {
    return cluster.read(Topic.REJECTIONS).stream()
        .filter(each -> each.getTopic().equals(topic))
        .toList();
  }

  private static List<Submit> submits(String name) {
    return cluster.read(Topic.ADMISSION).stream()
        .map(Command::getBody)
        .filter(Submit.class::isInstance)
        .map(Submit.class::cast)
        .filter(each -> each.getTrigger() != null && each.getTrigger().getName().equals(name))
        .toList();
  }
}
