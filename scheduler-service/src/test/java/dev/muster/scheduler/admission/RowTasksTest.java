package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.forResults;
import static dev.muster.scheduler.admission.Driver.request;
import static dev.muster.scheduler.admission.Driver.slots;
import static dev.muster.scheduler.admission.Driver.success;
import static dev.muster.scheduler.admission.Driver.tokens;
import static dev.muster.scheduler.admission.Driver.used;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Reconcile;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.RowClaim;
import dev.muster.schemas.admission.Spawn;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.ledger.RowTry;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.GapKind;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Usage;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RowTasksTest {
  private static final Report FAILED =
      Report.newBuilder().setStatus(Status.FAILED).setSummary("no receipt").build();

  private final Driver driver = Driver.with(slots(8));

  @BeforeEach
  void startABatch() {
    driver.submit("first");
  }

  @Test
  void aLaterRoundResumesTheSameTaskOnceThoughItsSpawnIsRepeated() {
    tryRow("first", request("row"), null);
    Dispatch before = driver.dispatch("row");
    driver.end("row", FAILED);

    tryRow("first", request("again"), resuming("row", 1));
    tryRow("first", request("again"), resuming("row", 1));

    assertThat(driver.startOrder()).containsExactly("first", "row", "row");
    assertThat(driver.ref("row").getIncarnation()).isEqualTo(before.getRef().getIncarnation());
    assertThat(driver.dispatch("row").getSalt()).isEqualTo(before.getSalt()).isEqualTo("salt");
    assertThat(driver.queries.task("again")).isEmpty();
  }

  @Test
  void aLaterBatchTakesTheTaskAndItsChildrenOverAndPaysOnlyForWhatIsNew() {
    tryRow("first", request("row").setBudget(tokens(100)), null);
    driver.spawn("row", request("helper").setBudget(tokens(10)));
    driver.finish("helper");
    driver.ask(driver.ending("row", FAILED).setUsage(used(60)).build());
    driver.finish("first");

    driver.submit(request("second").setBudget(tokens(50)));
    tryRow(
        "second",
        request("new").setBudget(tokens(100)).setLabels(Map.of("n", "2")),
        resuming("row", 1));
    driver.ask(driver.ending("row", success()).setUsage(used(90)).build());

    assertThat(driver.reports("row").getLast())
        .returns("second", Report::getParentId)
        .returns("second", Report::getRunId)
        .returns(Map.of("n", "2"), Report::getLabels);
    assertThat(members("first")).containsExactly("first");
    assertThat(members("second")).containsExactly("second", "row", "helper");
    driver.finish("second");
    assertThat(driver.report("second").getUsage().getTokens()).isEqualTo(30);

    passDays(8);
    assertThat(driver.queries.runs(null, 10).items()).isEmpty();
    assertThat(driver.queries.task("helper")).isEmpty();
  }

  @Test
  void twoBatchesNeverRunOneRowTogetherOrOneAfterTheOtherUnawares() {
    driver.submit("second");
    tryRow("first", request("row"), null);
    tryRow("second", request("during"), null);
    driver.finish("row");
    tryRow("second", request("after"), null);

    assertThat(driver.startOrder()).containsExactly("first", "second", "row");
    assertThat(driver.report("during").getSummary()).contains("task row of batch first");
    assertThat(driver.report("after").getLabels()).containsKey("muster.skipped");
  }

  @Test
  void aStoppedBatchDoesNotBringBackARowThatAnotherHasTakenOver() {
    tryRow("first", request("row"), null);
    driver.end("first", forResults(1));
    driver.ask(new Stop("first", null));
    driver.confirmKill("row");
    driver.submit("second");
    tryRow("second", request("fresh"), new RowTry("row", 1, false));

    driver.ask(new Resume("first", null, null));

    assertThat(driver.running()).containsExactlyInAnyOrder("first", "second", "fresh");
    assertThat(driver.dispatch("first").getArrivals().getOutstanding()).isZero();
    assertThat(driver.ask(new Resume("row", null, null)).getMessage()).contains("taken over");
  }

  @Test
  void aRowKilledAtItsHardTimeoutWaitsForReconcileAndThenGetsItsTimeAgain() {
    Budget budget = Budget.newBuilder().setHardTimeout("3s").build();
    tryRow("first", request("row").setBudget(budget), null);
    driver.permit(command("row"));
    driver.ask(
        driver
            .ending("row", new Failure(Reason.TIMED_OUT, "killed", null, 0L))
            .setUsage(Usage.newBuilder().setRunningMs(3_000).build())
            .build());
    assertThat(driver.report("row").getGaps()).map(Gap::getKind).contains(GapKind.OUTCOME_UNKNOWN);

    tryRow("first", request("2").setBudget(budget), resuming("row", 1));
    assertThat(driver.reports("row").getLast().getReason()).isEqualTo(Reason.OUTCOME_UNKNOWN);
    assertThat(driver.ref("row").getAttempt()).isOne();

    driver.ask(new Reconcile("row", null, false, null));
    tryRow("first", request("3").setBudget(budget), resuming("row", 2));
    assertThat(driver.dispatch("row").getAllowance().getHardMs()).isEqualTo(6_000);
    assertThat(driver.permit(command("row")).getState()).isEqualTo(CallState.GRANTED);
  }

  @Test
  void anExternalCommandThatFailedRunsAgainOnlyOnceItIsReconciled() {
    tryRow("first", request("row"), null);
    driver.permit(command("row"));
    driver.end("row", FAILED);

    tryRow("first", request("2"), resuming("row", 1));
    assertThat(driver.permit(command("row")).getState()).isEqualTo(CallState.OUTCOME_UNKNOWN);
    driver.confirmKill("row");
    assertThat(driver.reports("row").getLast().getSummary()).contains("reconciled", "no receipt");

    driver.ask(new Reconcile("row", null, false, null));
    tryRow("first", request("3"), resuming("row", 2));
    assertThat(driver.permit(command("row")).getState()).isEqualTo(CallState.GRANTED);
  }

  @Test
  void anExternalCommandThatAsksToBeTriedAgainIs() {
    Budget once = Budget.newBuilder().setRetries(0L).build();
    tryRow("first", request("row").setBudget(once), null);
    driver.permit(command("row"));
    driver.end(
        "row", new Failure(Reason.ERROR, "75", new TaskError(ErrorClass.TRANSIENT, "75"), 0L));

    tryRow("first", request("2"), resuming("row", 1));
    assertThat(driver.permit(command("row")).getState()).isEqualTo(CallState.GRANTED);
  }

  @Test
  void aForgottenTryIsNotRepeatedUntilAPersonSaysThatItDidNotHappen() {
    tryRow("first", request("row"), resuming("forgotten", 1));
    tryRow("first", request("2"), resuming("row", 1));
    assertThat(driver.reports("row"))
        .hasSize(2)
        .allMatch(report -> report.getReason() == Reason.OUTCOME_UNKNOWN && !report.getNoEffects());
    assertThat(driver.startOrder()).containsExactly("first");

    driver.ask(new Reconcile("row", null, false, null));
    tryRow("first", request("3"), resuming("row", 2));
    assertThat(driver.running()).contains("row");
  }

  @Test
  void aForgottenTryThatHappenedGivesThePersonsResultAndNeverRuns() {
    tryRow("first", request("row"), resuming("forgotten", 1));
    driver.ask(new Reconcile("row", null, true, "{}"));
    tryRow("first", request("2"), resuming("row", 1));
    assertThat(driver.reports("row").getLast())
        .returns(Status.SUCCEEDED, Report::getStatus)
        .returns("{}", Report::getOutput);

    tryRow("first", request("3"), resuming("row", 2));
    assertThat(driver.reports("row").getLast().getReason()).isEqualTo(Reason.OUTCOME_UNKNOWN);
    assertThat(driver.startOrder()).containsExactly("first");
  }

  @Test
  void aTryWhoseJournalMayBeGoneOrIsAnotherAgentsIsNotResumed() {
    driver.submit(request("long").setDeadline("100d"));
    tryRow("long", request("row"), null);
    driver.end("row", FAILED);
    driver.finish("first");
    driver.nowMs += Duration.ofDays(29).toMillis();
    tryRow("long", request("late"), resuming("row", 1));
    tryRow("long", request("other").setAgent("b"), resuming("late", 1));

    assertThat(driver.report("late").getReason()).isEqualTo(Reason.OUTCOME_UNKNOWN);
    assertThat(driver.report("other").getReason()).isEqualTo(Reason.OUTCOME_UNKNOWN);
  }

  @Test
  void aRowThatAnEarlierReleaseStartedIsResumedToo() {
    driver.spawn("first", request("row").setInput("{\"a\":1,\"b\":2}"));
    driver.end("row", FAILED);
    driver.submit("second");
    tryRow("second", request("new").setInput("{\"b\":2,\"a\":1}"), resuming("row", 0));

    assertThat(driver.dispatch("row").getParentId()).isEqualTo("second");
  }

  @Test
  void aReportRulesEffectsOutOnlyIfEveryAttemptAndDescendantDid() {
    driver.submit("quiet", "lead");
    driver.spawn("lead", request("payer"));
    driver.finish("payer");
    driver.ask(driver.ending("lead", FAILED).setNoEffects(true).build());
    driver.ask(driver.ending("quiet", FAILED).setNoEffects(true).build());

    assertThat(driver.report("quiet").getNoEffects()).isTrue();
    assertThat(driver.report("lead").getNoEffects()).isFalse();
  }

  private void tryRow(String batch, TaskRequest.Builder request, @Nullable RowTry last) {
    Spawn spawn = driver.spawning(batch, request).setRows(true).build();
    spawn.getChildren().getFirst().setRow(new RowClaim("invoice", last, false));
    assertThat(driver.ask(spawn).getMessage()).isEmpty();
  }

  private static RowTry resuming(String id, int generation) {
    return new RowTry(id, generation, true);
  }

  private AskPermit.Builder command(String id) {
    return driver.calling(id, "attempt").setWholeAttempt(true).setUnrepeatable(true);
  }

  private Iterable<String> members(String run) {
    return driver.queries.tasksOfRun(run, null, 10).items().stream()
        .map(row -> row.getTask().getTaskId())
        .toList();
  }

  private void passDays(int days) {
    driver.nowMs += Duration.ofDays(days).toMillis();
    driver.tick();
  }
}
