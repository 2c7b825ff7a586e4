package dev.muster.system;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** Faults on real processes, under trees and batches that have external effects, and a trigger. */
@Tag("cluster")
class ChaosIT {
  private static final long SEED = Long.getLong("chaos.seed", 1);
  private static final int FAULTS = Integer.getInteger("chaos.faults", 8);
  private static final int TASKS = Integer.getInteger("chaos.tasks", 1_200);
  private static final int RECORDS = Integer.getInteger("chaos.records", 800);
  private static final List<String> SERVICES = List.of("scheduler-0", "scheduler-1", "projectors");

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path folder;

  @Test
  void noFaultBreaksAPromise() throws IOException {
    ChaosLoad.project(folder);
    try (Fleet fleet = Fleet.start(folder, 3)) {
      startMuster(fleet);
      try (var load = new ChaosLoad(folder, fleet);
          var records = new ChaosRecords(fleet.connection());
          var faults = new Faults(fleet, SEED, FAULTS)) {
        for (int fault = 1; fault <= FAULTS; fault++) {
          // So that each fault meets its own share of the records, and not only the first few.
          records.finish();
          int before = load.payments();
          load.growTo(TASKS * fault / FAULTS);
          Patience.until("work is under way", () -> load.payments() > before);
          records.growTo(RECORDS * fault / FAULTS);
          String what = faults.next();
          System.out.printf("%tT fault %d: %s; %d paid%n", LocalTime.now(), fault, what, before);
        }
        records.finish();
        load.finish();
        check(load, load.evidence(records.evidence()));
      } catch (ConditionTimeoutException stall) {
        throw new AssertionError(stall.getMessage() + describe(fleet), stall);
      }
      assertThat(fleet.nodes()).allMatch(node -> node.process().isAlive());
      for (String service : SERVICES) {
        assertThat(fleet.node(service).warnings()).as("the warnings of %s", service).isEmpty();
      }
      System.out.print(fleet.muster("audit", "admission").expectExit(0).out());
    }
  }

  /** Says which service stands still, and where the logs and the brokers' data are kept. */
  private String describe(Fleet fleet) {
    return SERVICES.stream()
        .map(service -> "\n" + service + ": " + fleet.node(service).health())
        .collect(joining("", "", "\nSee " + folder));
  }

  private void startMuster(Fleet fleet) {
    fleet.applyTopics("--partitions", 2);
    // The triggers share the schedulers' processes, and so their faults.
    for (String name : List.of("scheduler-0", "scheduler-1")) {
      fleet.serve(name, "scheduler triggers", "--standbys", 1, "--config", "muster.yaml");
    }
    fleet.serve("projectors", "journal ledger");
    fleet.serve("gateway", "gateway");
    fleet.awaitReady();
    fleet.muster("limits", "apply", folder.resolve("muster.yaml")).expectExit(0);
    for (int worker = 0; worker < 3; worker++) {
      fleet.worker("worker-" + worker);
    }
    fleet.awaitReady();
  }

  private static void check(ChaosLoad load, Evidence evidence) {
    Map<Reason, Long> reasons =
        evidence.reports().stream().collect(groupingBy(Report::getReason, counting()));
    System.out.printf(
        "seed %d: %d faults, %d tasks %s, %d records, %d payments, %d reconciled, %d aborted reports%n",
        SEED,
        FAULTS,
        evidence.reports().size(),
        reasons,
        RECORDS,
        load.payments(),
        load.reconciled(),
        evidence.reportsWritten().size() - evidence.reports().size());
    assertThat(evidence.violations()).isEmpty();
    // Giving up on everything would break no promise either.
    assertThat(load.payments()).isGreaterThan(TASKS * 3 / 4);
    assertThat(evidence.reports())
        .as("rows that paid for one batch, and that its rerun finished")
        .anyMatch(
            report ->
                report.getStatus() == Status.SUCCEEDED
                    && report.getRunId().startsWith("rerun-")
                    && !report.getTaskId().startsWith("rerun-"));
    assertThat(evidence.reports())
        .filteredOn(report -> !report.getLabels().containsKey("muster.skipped"))
        .filteredOn(report -> report.getReason() != Reason.BUDGET_EXHAUSTED)
        .filteredOn(report -> report.getReason() != Reason.REPORTED)
        .map(report -> report.getTaskId() + " " + report.getReason() + ": " + report.getSummary())
        .isEmpty();
  }
}
