package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.client.MusterClient;
import dev.muster.client.RejectedException;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The commands and the Java client, as an operator uses them on a running stack. */
@Timeout(300)
class CommandsIT {
  @TempDir static Path folder;
  private static Scripts scripts;
  private static Cluster cluster;

  @BeforeAll
  static void start() {
    scripts = Scripts.writeTo(folder);
    cluster = Cluster.start(folder);
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @Test
  void submittingAgainGivesTheSameReportAndOtherContentIsRejected() {
    Path file = file("again", "brief");
    List<JsonNode> first = cluster.muster("submit", file, "--wait", "--json").expectExit(0).json();

    assertThat(cluster.muster("submit", file, "--wait", "--json").json())
        .hasSize(1)
        .isEqualTo(first);
    assertThat(cluster.muster("submit", file("again", "held")).expectExit(2).out())
        .contains("REJECTED");
    assertThat(cluster.muster("reports", "--run", "again", "--json").json()).isEqualTo(first);
    assertThat(cluster.muster("tail", "rejections", "--key", "again", "--json").json())
        .extracting(line -> line.at("/value/code").asText())
        .containsExactly("CONFLICT");
  }

  @Test
  void tailBeginsAtAnOffsetOrATime() {
    cluster.muster("submit", file("tailed", "brief"), "--wait").expectExit(0);
    List<JsonNode> all = cluster.muster("tail", "decisions", "--key", "tailed", "--json").json();
    JsonNode last = all.getLast();

    assertThat(all).hasSizeGreaterThan(1);
    assertThat(
            cluster
                .muster(
                    "tail",
                    "muster.decisions",
                    "--key",
                    "tailed",
                    "--offset",
                    last.path("offset"),
                    "--json")
                .json())
        .containsExactly(last);
    assertThat(
            cluster
                .muster("tail", "reports", "--since", "2999-01-01T00:00:00Z")
                .expectExit(0)
                .out())
        .isEmpty();
    assertThat(cluster.muster("tail", "reports", "--since", "1h").out()).contains("tailed");
    assertThat(cluster.muster("tail", "reprots").expectExit(2).err()).contains("'reports'");
  }

  @Test
  void stoppedPaymentGoesOnOnlyOnceAPersonSaysWhatHappened() {
    Path file = file("pay", "payment");
    assertThat(cluster.muster("submit", file).out()).isEqualTo("accepted  pay\n");
    scripts.awaitStarts("pay", 1);
    assertThat(cluster.muster("ps", "--run", "pay").out()).containsPattern("pay +payment +running");

    cluster.muster("stop", "pay").expectExit(0);
    assertThat(cluster.muster("submit", file, "--wait").expectExit(1).out()).contains("stopped");
    assertThat(cluster.muster("resume", "pay").expectExit(1).err()).contains("reconcile");
    assertThat(cluster.muster("why", "pay").out()).contains("muster reconcile pay");
    cluster.muster("reconcile", "pay", "--happened", "{\"paid\": 5}").expectExit(0);
    cluster.muster("resume", "pay").expectExit(0);

    JsonNode report =
        cluster.muster("submit", file, "--wait", "--json").expectExit(0).json().getFirst();
    assertThat(report.path("generation").asInt()).isEqualTo(2);
    assertThat(report.at("/output/paid").asInt()).isEqualTo(5);
    assertThat(scripts.starts("pay")).isEqualTo(1);
    assertThat(cluster.muster("ps", "--all", "--json").json())
        .extracting(row -> row.path("task_id").asText() + " " + row.path("status").asText())
        .contains("pay SUCCEEDED");
  }

  @Test
  void appliedLimitsAreInForce() {
    Path file =
        Folders.write(
            folder.resolve("other.yaml"), "limits: {slots: 5}\nlanes: {api: {rate: 5/s}}");

    JsonNode receipt =
        cluster.muster("limits", "apply", file, "--json").expectExit(0).json().getFirst();

    assertThat(cluster.get("limits?offset=" + receipt.path("offset")).path("slots").asInt())
        .isEqualTo(5);
    assertThat(cluster.muster("limits").out()).containsPattern("slots +5").contains("5/s");
  }

  @Test
  void clientAwaitsFollowsAndLearnsOfRejections() throws Exception {
    List<Report> followed = new CopyOnWriteArrayList<>();
    TaskRequest request = Scripts.task("java", "java", "brief");
    try (MusterClient client =
        MusterClient.connect(
            cluster.connection().bootstrapServers(), cluster.connection().registry().url())) {
      client.followReports(Instant.EPOCH, followed::add);

      Report report = client.submit(request).report().get();

      assertThat(report.getStatus()).isEqualTo(Status.SUCCEEDED);
      assertThat(client.submit(request).report().get()).isEqualTo(report);
      assertThat(client.submit(Scripts.task("java", "java", "held")).report())
          .failsWithin(Patience.LIMIT)
          .withThrowableOfType(ExecutionException.class)
          .withCauseInstanceOf(RejectedException.class);
      Patience.until("the report is followed", () -> followed.contains(report));
    }
  }

  private static Path file(String taskId, String agent) {
    return Folders.write(
        folder.resolve(taskId + "-" + agent + ".yaml"),
        "{task_id: %s, agent: %s, goal: Test.}".formatted(taskId, agent));
  }
}
