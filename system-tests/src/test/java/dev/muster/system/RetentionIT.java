package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.client.Artifacts;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.schemas.topics.TopicRetention;
import dev.muster.schemas.topics.TopicSetup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The shortest retention, on the data folder of a release. Nearly all of its time is waiting. */
@Tag("full")
class RetentionIT {
  private static final String BATCH =
      """
      task_id: %s
      agent: muster.batch
      input: {rows: [{sku: '%s'}], key: [sku], required: [price], each: {agent: price}%s}
      """;

  @TempDir Path folder;

  @Test
  void finishedWorkGoesAndAllThatIsStillNeededStays() throws Exception {
    String archive = Path.of("src/test/released/0.1.0.tar.gz").toAbsolutePath().toString();
    Process tar = new ProcessBuilder("tar", "-xzf", archive).directory(folder.toFile()).start();
    assertThat(tar.waitFor()).isZero();
    Path config = folder.resolve("muster.yaml");
    Folders.write(config, Folders.read(config) + "retention: 1m\n");
    try (var cluster = Cluster.start(folder)) {
      Connection off = installationThatIsOff(cluster);
      Artifacts artifacts = Artifacts.at(cluster.server(), null);
      String ofRun = artifacts.put("in a run's ledger".getBytes(UTF_8));
      String ofCell = artifacts.put("in a named ledger".getBytes(UTF_8));
      String ofUnread = artifacts.put("in an unread request".getBytes(UTF_8));
      try (var producer = off.producer()) {
        var request = Scripts.task("r", "t", "a");
        request.setGoal("Read " + ofUnread);
        producer.send(off.record(Topic.REQUESTS, "t", request)).get();
        var report = Report.newBuilder().setStatus(Status.SUCCEEDED).build();
        producer.send(off.record(Topic.REPORTS, "r", report)).get();
      }
      Path own = Folders.write(folder.resolve("own.yaml"), BATCH.formatted("own", ofRun, ""));
      Path named =
          Folders.write(
              folder.resolve("named.yaml"), BATCH.formatted("named", ofCell, ", ledger: named"));
      cluster.muster("submit", named, "--wait").expectExit(0);
      cluster.muster("submit", own, "--wait").expectExit(0);
      assertThat(has(cluster, "journals/own")).isTrue();
      assertThat(has(cluster, "ledgers/own")).isTrue();
      boolean withinItsTerm = has(cluster, "journals/prices");

      Patience.until("the run's artifact has gone", () -> !isStored(cluster, ofRun));
      Patience.until("the reports have gone", () -> cluster.read(Topic.REPORTS).isEmpty());
      Patience.until(
          "what no service reads goes", () -> Cluster.read(off, Topic.REPORTS).isEmpty());

      // An idle index seldom says how far it has read, and admission is held until it does.
      Path task = Folders.write(folder.resolve("task.yaml"), "{agent: price, goal: Price it.}");
      Patience.until(
          "the log's start has gone",
          () -> {
            cluster.muster("submit", task, "--wait").expectExit(0);
            return hasLostItsStart(cluster.connection());
          });

      for (String gone : new String[] {"tasks/own", "journals/own", "ledgers/own"}) {
        assertThat(has(cluster, gone)).as(gone).isFalse();
      }
      Result repeat = cluster.muster("submit", own, "--wait");
      assertThat(repeat.exitCode()).isNotZero();
      assertThat(repeat.out() + repeat.err()).contains("has passed its retention");
      assertThat(cluster.muster("ledger", "export", "named").out()).contains(ofCell);
      assertThat(isStored(cluster, ofCell)).isTrue();
      assertThat(Cluster.read(off, Topic.REQUESTS)).hasSize(1);
      assertThat(isStored(cluster, ofUnread)).isTrue();
      assertThat(has(cluster, "journals/prices")).isEqualTo(withinItsTerm);
      assertWhatTheReleaseStoredIsWhole(cluster);
      cluster.muster("doctor").expectExit(0);
    }
  }

  private void assertWhatTheReleaseStoredIsWhole(Cluster cluster) {
    assertThat(cluster.muster("ledger", "export", "prices").out()).contains("a,12", "b,12");
    assertThat(cluster.muster("memory", "recall", "euros", "--user", "shop").out())
        .contains("Prices are in euros");
    cluster.muster("send", "order", "Go.").expectExit(0);
    assertThat(cluster.awaitReports("order", 1).getFirst().getOutput())
        .as("the size of the step's result, which is an artifact")
        .isEqualTo("2000000");
    assertThat(Folders.lines(folder.resolve("drafts"))).hasSize(1);
    // With so short a retention, its starting point can go between two of the audit's reads.
    var printed = new AtomicReference<>("");
    Patience.until(
        "an audit comes to a result",
        () ->
            !printed
                .updateAndGet(last -> cluster.muster("audit", "admission", "--json").out())
                .isBlank());
    JsonNode audit = PlainJson.parse(printed.get());
    assertThat(audit.path("ok").asBoolean()).as(printed.get()).isTrue();
    assertThat(audit.path("from_snapshot").asBoolean()).isTrue();
    assertThat(audit.at("/range/from_offset").asLong()).isPositive();
  }

  private static Connection installationThatIsOff(Cluster cluster) {
    Connection running = cluster.connection();
    var off =
        new Connection(
            new Namespace("off"),
            Map.of("bootstrap.servers", running.bootstrapServers()),
            running.registry());
    new TopicSetup(off).create();
    new TopicRetention(off).apply(Optional.of(Duration.ofSeconds(50)), warning -> {});
    return off;
  }

  private static boolean has(Cluster cluster, String path) {
    return Stack.at(cluster.server()).api().find(path).isPresent();
  }

  private static boolean isStored(Cluster cluster, String reference) {
    String id = reference.substring("sha256:".length());
    return Files.exists(cluster.data().resolve("artifacts/" + id.substring(0, 2) + "/" + id));
  }

  private static boolean hasLostItsStart(Connection connection) {
    try (var reader = new TopicReader(connection, Topic.ADMISSION)) {
      reader.seek(0);
      return reader.position() > 0;
    }
  }
}
