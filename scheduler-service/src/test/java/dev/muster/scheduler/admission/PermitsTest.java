package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.WORKER;
import static dev.muster.scheduler.admission.Driver.slots;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.AgentOffer;
import dev.muster.schemas.admission.Answer;
import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.CallOutcome;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Lane;
import dev.muster.schemas.admission.Pause;
import dev.muster.schemas.admission.Permit;
import dev.muster.schemas.admission.Rate;
import dev.muster.schemas.admission.Reconcile;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.ApprovalState;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.RefusalCode;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PermitsTest {
  private final Driver driver =
      Driver.with(
          slots(4)
              .setLanes(
                  Map.of(
                      "one", new Lane(1, null, null, null),
                      "paced", new Lane(null, new Rate(2L, 1_000L), null, null),
                      "metered", new Lane(null, null, new Rate(600L, 60_000L), null))));

  @Test
  void aCommandWithAnEffectIsNotRerunAfterItsWorkerIsLost() {
    driver.submit("started", "notYet");
    driver.permit(driver.calling("started", "k").setUnrepeatable(true).setWholeAttempt(true));
    replaceWorker();

    assertThat(driver.report("started").getReason()).isEqualTo(Reason.OUTCOME_UNKNOWN);
    assertThat(driver.running()).containsExactly("notYet");
    assertThat(driver.ask(new Resume("started", null, null)).getMessage())
        .contains("reconcile it first");
    driver.ask(new Reconcile("started", null, false, null));
    assertThat(driver.ask(new Resume("started", null, null)).getRefusal()).isNull();
  }

  @Test
  void aCallThatWasCutOffWaitsForAPerson() {
    driver.submit("1");
    driver.permit(payment());
    replaceWorker();
    assertThat(driver.permit(payment()).getState()).isEqualTo(CallState.OUTCOME_UNKNOWN);
    driver.end("1", on("k"));
    assertThat(driver.why("1").getBlocker()).isEqualTo(Blocker.UNKNOWN_OUTCOME);

    driver.ask(new Reconcile("1", null, true, "{\"receipt\":7}"));
    Permit permit = driver.permit(payment());
    assertThat(List.of(permit.getState(), permit.getResult(), permit.getPrincipal()))
        .containsExactly(CallState.HAPPENED, "{\"receipt\":7}", "operator");
  }

  @Test
  void notDoneCountsOnlyOnceTheEarlierCallCannotBeRunning() {
    driver.submit("1");
    driver.permit(payment());
    replaceWorker();
    assertThat(driver.release("1", "k", CallOutcome.NOT_DONE, 0).getRefusal())
        .isEqualTo(RefusalCode.WRONG_STATE);
    driver.pass(30);
    driver.release("1", "k", CallOutcome.NOT_DONE, 0);
    assertThat(driver.permit(payment()).getState()).isEqualTo(CallState.GRANTED);
  }

  @Test
  void anOldOrStoppedAttemptGetsNoPermit() {
    driver.submit("1");
    AskPermit old = payment().build();
    driver.end("1", new Pause());
    assertThat(driver.ask(old).getRefusal()).isEqualTo(RefusalCode.STALE_ATTEMPT);
    driver.ask(new Stop("1", null));
    assertThat(driver.ask(payment().build()).getRefusal()).isEqualTo(RefusalCode.STALE_ATTEMPT);
    assertThat(driver.all(Permit.class)).isEmpty();
  }

  @Test
  void anApprovalHoldsNoSlotAndBindsItsArguments() {
    driver.submit("1");
    String id = driver.permit(payment().setApprovalMs(60_000L)).getApprovalId();
    driver.end("1", on("k"));
    assertThat(driver.running()).isEmpty();
    assertThat(driver.why("1").getMessage()).contains(id);

    driver.ask(new Answer(id, true, null));
    assertThat(driver.ask(new Answer(id, false, null)).getMessage())
        .contains("already approved by operator");
    assertThat(
            driver
                .ask(payment().setApprovalMs(60_000L).setArguments("{\"amount\":999}").build())
                .getRefusal())
        .isEqualTo(RefusalCode.CONFLICT);
    Permit permit = driver.permit(payment().setApprovalMs(60_000L));
    assertThat(List.of(permit.getState(), permit.getPrincipal()))
        .containsExactly(CallState.GRANTED, "operator");
  }

  @Test
  void aPermitThatCrossesAWaitLeavesNoUnknownOutcome() {
    driver.submit("1");
    driver.ask(
        new Answer(driver.permit(payment().setApprovalMs(60_000L)).getApprovalId(), true, null));
    driver.end("1", on("k"));
    assertThat(driver.permit(payment().setApprovalMs(60_000L)).getState())
        .isEqualTo(CallState.GRANTED);
  }

  @Test
  void aLateAnswerIsRefusedAndTheCallNeverRuns() {
    driver.submit("1");
    String id = driver.permit(payment().setApprovalMs(5_000L)).getApprovalId();
    driver.end("1", on("k"));
    driver.nowMs += 5_000;
    assertThat(driver.ask(new Answer(id, true, null)).getMessage()).contains("expired");
    driver.tick();
    assertThat(driver.permit(payment().setApprovalMs(5_000L)).getState())
        .isEqualTo(CallState.EXPIRED);
  }

  @Test
  void aDeadlineThatEndsAWaitForApprovalSaysSo() {
    driver.submit(Driver.request("1").setDeadline("5s"));
    driver.permit(payment().setApprovalMs(60_000L));
    driver.end("1", on("k"));
    driver.pass(6);
    assertThat(driver.report("1").getSummary()).contains("deadline", "waits for approval");
  }

  @Test
  void aTaskThatEndsVoidsItsApprovals() {
    driver.submit("1");
    String id = driver.permit(payment().setApprovalMs(60_000L)).getApprovalId();
    driver.end("1", on("k"));
    driver.ask(new Stop("1", null));
    assertThat(driver.all(Approval.class))
        .extracting(Approval::getState)
        .containsExactly(ApprovalState.PENDING, ApprovalState.VOID);
    assertThat(driver.ask(new Answer(id, true, null)).getMessage()).contains("void");
  }

  @Test
  void aFullLaneMakesCallsWaitInOrderAndWakesAParkedOne() {
    driver.submit("1", "2", "3");
    List.of("1", "2", "3").forEach(id -> driver.permit(inLane(id, "one")));
    driver.end("3", on("k"));
    assertThat(List.of(driver.why("2"), driver.why("3")))
        .allSatisfy(
            why -> {
              assertThat(why.getBlocker()).isEqualTo(Blocker.LANE);
              assertThat(why.getMessage()).isEqualTo("it waits for lane one");
              assertThat(why.getHolders()).containsExactly("1");
            });

    driver.release("1", "k", CallOutcome.DONE, 0);
    assertThat(granted()).containsExactly("1", "2");
    assertThat(driver.why("2").getBlocker()).isEqualTo(Blocker.NONE);
    driver.release("2", "k", CallOutcome.DONE, 0);
    driver.permit(inLane("3", "one"));
    assertThat(granted()).containsExactly("1", "2", "3");
  }

  @Test
  void aRateSpacesCallsEvenly() {
    driver.submit("1", "2", "3", "4");
    List<Permit> permits =
        Stream.of("1", "2", "3", "4").map(id -> driver.permit(inLane(id, "paced"))).toList();
    assertThat(permits.subList(0, 3))
        .extracting(Permit::getDelayMs)
        .containsExactly(0L, 500L, 1_000L);
    assertThat(permits.getLast().getState()).isEqualTo(CallState.AWAITING_LANE);
    driver.pass(1);
    assertThat(driver.all(Permit.class).getLast().getDelayMs()).isEqualTo(500);
  }

  @Test
  void aTokenRateAdmitsWhatItHasEarned() {
    driver.submit("1", "2");
    driver.permit(inLane("1", "metered").setTokens(500));
    driver.permit(inLane("2", "metered").setTokens(200));
    driver.pass(8);
    assertThat(granted()).containsExactly("1");
    driver.pass(1);
    assertThat(granted()).containsExactly("1", "2");
    assertThat(
            driver
                .ask(inLane("1", "metered").setCallKey("big").setTokens(601).build())
                .getMessage())
        .contains("lanes.metered.tokens");
  }

  @Test
  void retryAfterPausesTheWholeLane() {
    driver.submit("1", "2");
    driver.permit(inLane("1", "one"));
    driver.permit(inLane("2", "one"));
    driver.release("1", "k", CallOutcome.NOT_DONE, 5_000);
    driver.pass(3);
    assertThat(granted()).containsExactly("1");
    driver.pass(1);
    assertThat(driver.all(Permit.class).getLast().getDelayMs()).isEqualTo(1_000);
  }

  @Test
  void aDeadWorkersPlaceIsFreedOnlyAfterTheCallsTimeout() {
    driver.submit("1");
    driver.permit(inLane("1", "one").setTimeoutMs(30_000));
    replaceWorker();
    assertThat(driver.permit(inLane("1", "one")).getState()).isEqualTo(CallState.AWAITING_LANE);
    driver.pass(30);
    assertThat(granted()).containsExactly("1", "1");
  }

  private AskPermit.Builder payment() {
    return driver
        .calling("1", "k")
        .setUnrepeatable(true)
        .setTimeoutMs(30_000)
        .setArguments("{\"amount\":5}");
  }

  private AskPermit.Builder inLane(String id, String lane) {
    return driver.calling(id, "k").setLane(lane);
  }

  private List<String> granted() {
    return driver.all(Permit.class).stream()
        .filter(permit -> permit.getState() == CallState.GRANTED)
        .map(permit -> permit.getRef().getTaskId())
        .toList();
  }

  private void replaceWorker() {
    driver.lose(WORKER);
    driver.join("next", 4, "", new AgentOffer("a", null));
    driver.pass(1);
  }

  private static Wait on(String callKey) {
    return Wait.newBuilder().setCalls(List.of(callKey)).build();
  }
}
