package dev.muster.system;

import static dev.muster.system.Scripts.briefTasks;
import static dev.muster.system.Scripts.task;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.topics.Topic;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Processes that are killed or frozen in the middle of a run. */
@Tag("full")
class CrashIT {
  @TempDir Path folder;
  private Scripts scripts;
  private Cluster cluster;

  @BeforeEach
  void writeProject() {
    scripts = Scripts.writeTo(folder);
  }

  @AfterEach
  void auditAndStop() {
    try (Cluster used = cluster) {
      assertThat(used.read(Topic.REPORTS)).extracting(Report::getTaskId).doesNotHaveDuplicates();
      used.muster("audit", "admission").expectExit(0);
    }
  }

  @Test
  void aKilledWorkersTasksRunAgainUnlessTheyMayHaveHadAnEffect() {
    cluster = Cluster.start(folder, "--no-worker");
    MusterProcess worker = cluster.addWorker();
    startRun();

    worker.kill();
    scripts.awaitNoProcess("safe", 1);
    scripts.awaitNoProcess("pay", 1);
    cluster.addWorker();

    finishRun();
  }

  @Test
  void aKilledStackCarriesOnFromItsFolder() {
    cluster = Cluster.start(folder);
    startRun();

    cluster.dev().kill();
    scripts.awaitNoProcess("safe", 1);
    scripts.awaitNoProcess("pay", 1);
    cluster.restart();

    finishRun();
  }

  @Test
  void aFrozenWorkersLateReportChangesNothingAndItJoinsAgain() {
    cluster = Cluster.start(folder, "--no-worker");
    MusterProcess frozen = cluster.addWorker();
    cluster.publish(List.of(task("run", "safe", "held")));
    scripts.awaitStarts("safe", 1);

    frozen.signal("STOP");
    // Its script ends now, so it has a report to give when it thaws.
    scripts.release("safe");
    MusterProcess other = cluster.addWorker();
    cluster.awaitReports("run", 1);
    other.signal("TERM");
    other.awaitExit();
    frozen.signal("CONT");
    cluster.publish(briefTasks("later", 3));

    assertThat(cluster.awaitReports("later", 3))
        .extracting(Report::getStatus)
        .containsOnly(Status.SUCCEEDED);
    assertThat(cluster.reports("run"))
        .extracting(Report::getOutput)
        .containsExactly("{\"attempt\":2}");
  }

  /** Leaves two tasks running, some ended and some queued. */
  private void startRun() {
    cluster.publish(List.of(task("run", "safe", "held"), task("run", "pay", "payment")));
    cluster.publish(briefTasks("run", 30));
    scripts.awaitStarts("safe", 1);
    scripts.awaitStarts("pay", 1);
    Patience.until(
        "some tasks have ended", () -> Folders.lines(folder.resolve("brief.log")).size() > 6);
  }

  private void finishRun() {
    scripts.release("safe");
    scripts.release("pay");
    List<Report> reports = cluster.awaitReports("run", 32);

    assertThat(reports).hasSize(32);
    assertThat(reports)
        .filteredOn(report -> report.getStatus() != Status.SUCCEEDED)
        .extracting(Report::getTaskId, Report::getReason, Report::getSynthesized)
        .containsExactly(tuple("pay", Reason.OUTCOME_UNKNOWN, true));
    assertThat(scripts.starts("safe")).isEqualTo(2);
    assertThat(scripts.starts("pay")).isOne();
  }
}
