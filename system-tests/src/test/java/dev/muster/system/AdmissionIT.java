package dev.muster.system;

import static dev.muster.system.Scripts.briefTasks;
import static dev.muster.system.Scripts.task;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** Limits, refusals and timeouts, on three slots and two worker processes. */
@Tag("full")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class AdmissionIT {
  private static final int LAST = Order.DEFAULT + 1;

  @TempDir static Path folder;
  private static Scripts scripts;
  private static Cluster cluster;

  @BeforeAll
  static void start() {
    scripts = Scripts.writeTo(folder);
    cluster = Cluster.start(folder, "--no-worker");
    // Its refusal takes a minute, which passes while the other tests run.
    cluster.publish(List.of(task("unknown", "unknown-1", "nobody")));
    cluster.addWorker();
    cluster.addWorker();
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @Test
  void sixtyTasksNeverOverlapByMoreThanTheThreeSlots() {
    cluster.publish(briefTasks("sixty", 60));

    List<Report> reports = cluster.awaitReports("sixty", 60);

    assertThat(reports).hasSize(60).extracting(Report::getTaskId).doesNotHaveDuplicates();
    assertThat(reports).extracting(Report::getStatus).containsOnly(Status.SUCCEEDED);
    assertThat(scripts.greatestOverlap("sixty")).isBetween(2, 3);
    assertThat(
            cluster.read(Topic.DECISIONS).stream()
                .filter(
                    event ->
                        "sixty".equals(event.getRunId()) && event.getBody() instanceof Dispatch)
                .map(event -> event.getTo().getWorkerId())
                .distinct())
        .hasSizeGreaterThanOrEqualTo(2);
  }

  @Test
  void badRecordsAreRejectedWithTheirOffsetsAndGoodOnesAroundThemRun() throws Exception {
    Connection connection = cluster.connection();
    TaskRequest oversized = task("garbage", "garbage-large", "brief");
    oversized.setGoal("x".repeat(300 * 1024));
    var bad =
        Arrays.asList(
            "not Avro".getBytes(UTF_8),
            null,
            new byte[] {0, 0, 0, 99, 99, 1},
            connection.serde(Topic.REQUESTS).encode(oversized));
    var offsets = new ArrayList<Long>();

    cluster.publish(List.of(task("garbage", "garbage-before", "brief")));
    try (var producer = connection.producer()) {
      for (byte[] value : bad) {
        offsets.add(
            producer
                .send(new ProducerRecord<>(connection.name(Topic.REQUESTS), value))
                .get()
                .offset());
      }
    }
    cluster.publish(List.of(task("garbage", "garbage-after", "brief")));

    assertThat(cluster.awaitReports("garbage", 2))
        .extracting(Report::getStatus)
        .containsExactly(Status.SUCCEEDED, Status.SUCCEEDED);
    Patience.until(
        "the rejections can be read", () -> cluster.read(Topic.REJECTIONS).size() >= bad.size());
    assertThat(cluster.read(Topic.REJECTIONS))
        .extracting(Rejection::getOffset, Rejection::getCode)
        .contains(
            tuple(offsets.get(0), RefusalCode.UNDECODABLE),
            tuple(offsets.get(1), RefusalCode.UNDECODABLE),
            tuple(offsets.get(2), RefusalCode.UNDECODABLE),
            tuple(offsets.get(3), RefusalCode.TOO_LARGE));
  }

  @Test
  void aMisspelledKeyIsNamedWithTheKeyThatWasMeant() {
    Path file =
        Folders.write(
            folder.resolve("misspelled.yaml"), "agent: brief\ngoal: Test.\nbudgte: {steps: 1}\n");

    assertThat(cluster.muster("submit", file).expectExit(2).err()).contains("budgte", "budget");
  }

  @Test
  void aScriptThatIgnoresSigtermIsKilledAtItsHardTimeout() {
    TaskRequest request = task("stubborn", "stubborn-1", "stubborn");
    request.setBudget(Budget.newBuilder().setSoftTimeout("2s").setHardTimeout("4s").build());
    cluster.publish(List.of(request));

    assertThat(cluster.awaitReports("stubborn", 1))
        .extracting(Report::getStatus, Report::getReason, Report::getSynthesized)
        .containsExactly(tuple(Status.FAILED, Reason.TIMED_OUT, true));
    assertThat(Folders.lines(folder.resolve("stubborn-1.signals"))).contains("TERM");
    scripts.awaitNoProcess("stubborn-1", 1);
  }

  @Test
  void duplicatesAndStopsLeaveOneReportEachAndNoSlotHeld() {
    List<TaskRequest> requests = briefTasks("churn", 100);
    cluster.publish(requests);
    cluster.publish(requests);
    for (int i = 0; i < requests.size(); i += 4) {
      // A task may have ended already, which is refused.
      cluster.muster("stop", requests.get(i).getTaskId());
    }

    List<Report> reports = cluster.awaitReports("churn", 100);

    assertThat(reports).hasSize(100).extracting(Report::getTaskId).doesNotHaveDuplicates();
    assertThat(reports).extracting(Report::getReason).containsOnly(Reason.REPORTED, Reason.STOPPED);
    assertThat(cluster.get("overview").at("/totals/running").asInt(-1)).isZero();
  }

  @Test
  void whyNamesTheHoldersAndAStoppedRunResumes() {
    List<String> holders = List.of("gate-1", "gate-2", "gate-3");
    cluster.publish(holders.stream().map(id -> task("gate", id, "held")).toList());
    holders.forEach(id -> scripts.awaitStarts(id, 1));
    Path late =
        Folders.write(
            folder.resolve("late.yaml"),
            "{task_id: gate-4, run_id: gate, agent: brief, goal: Test.}");
    cluster.muster("submit", late).expectExit(0);

    assertThat(cluster.muster("why", "gate-4").expectExit(0).out()).contains(holders);
    assertThat(cluster.muster("ps").expectExit(0).out()).contains(holders).contains("gate-4");

    cluster.muster("stop", "--run", "gate").expectExit(0);
    assertThat(cluster.awaitReports("gate", 4))
        .extracting(Report::getReason)
        .containsOnly(Reason.STOPPED);
    holders.forEach(id -> scripts.awaitNoProcess(id, 1));

    holders.forEach(scripts::release);
    cluster.muster("resume", "--run", "gate").expectExit(0);
    Patience.until("the second generation ends", () -> cluster.reports("gate").size() >= 8);
    assertThat(cluster.reports("gate"))
        .filteredOn(report -> report.getGeneration() == 2)
        .hasSize(4)
        .extracting(Report::getStatus)
        .containsOnly(Status.SUCCEEDED);
  }

  @Test
  void workersThatJoinAndLeaveDisturbNeitherALongTaskNorShortOnes() {
    cluster.publish(List.of(task("long", "long-1", "held")));
    scripts.awaitStarts("long-1", 1);

    MusterProcess visitor = cluster.addWorker();
    cluster.publish(briefTasks("short", 12));
    visitor.signal("TERM");
    visitor.awaitExit();

    assertThat(cluster.awaitReports("short", 12))
        .hasSize(12)
        .extracting(Report::getStatus)
        .containsOnly(Status.SUCCEEDED);
    scripts.release("long-1");
    assertThat(cluster.awaitReports("long", 1))
        .extracting(Report::getStatus, Report::getAttempt)
        .containsExactly(tuple(Status.SUCCEEDED, 1));
    assertThat(scripts.starts("long-1")).isOne();
  }

  @Test
  void aSecondProcessOnTheDataFolderIsRefused() {
    Result second = MusterProcess.run(folder, "dev", "--port", 0, "--kafka-port", 0);

    assertThat(second.expectExit(1).err()).contains("Another Muster process is using .muster");
  }

  @Test
  @Order(LAST)
  void anAgentThatNoWorkerOffersIsRefused() {
    Report report = cluster.awaitReports("unknown", 1).getFirst();

    assertThat(report.getReason()).isEqualTo(Reason.REFUSED);
    assertThat(report.getSummary()).contains("nobody");
  }

  @Test
  @Order(LAST + 1)
  void theAuditReproducesEveryDecisionAndDetectsAnAlteredOne() {
    cluster.muster("audit", "admission").expectExit(0);

    Event altered =
        cluster.read(Topic.DECISIONS).stream()
            .filter(event -> "stubborn-1".equals(event.getTaskId()))
            .toList()
            .getLast();
    altered.setTaskId("forged");
    Connection connection = cluster.connection();
    try (var producer = connection.producer()) {
      producer.send(connection.record(Topic.DECISIONS, "forged", altered));
    }

    Patience.until("it is committed", () -> cluster.read(Topic.DECISIONS).contains(altered));
    cluster.muster("audit", "admission").expectExit(1);
  }
}
