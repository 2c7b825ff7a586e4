package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.request;
import static dev.muster.scheduler.admission.Driver.slots;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.AgentOffer;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Configure;
import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.admission.Repeated;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Rejection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class GateTest {
  @Test
  void aDispatchedTaskHoldsItsSlotAndWhyNamesIt() {
    Driver driver = Driver.with(slots(2));
    driver.submit("1", "2", "3");

    assertThat(driver.running()).containsExactly("1", "2");
    assertThat(driver.why("3").getBlocker()).isEqualTo(Blocker.SLOTS);
    assertThat(driver.why("3").getHolders()).containsExactly("1", "2");

    driver.finish("1");
    assertThat(driver.running()).containsExactly("2", "3");
  }

  @Test
  void priorityComesFirstAndThenRunsTakeTurns() {
    Driver driver = Driver.with(slots(1));
    driver.submit("first");
    driver.submit(
        request("x1").setRunId("x"),
        request("x2").setRunId("x").setAgent("b"),
        request("x3").setRunId("x"),
        request("y1").setRunId("y"),
        request("y2").setRunId("y"),
        request("urgent").setPriority(5));
    while (!driver.running().isEmpty()) {
      driver.finish(driver.running().getFirst());
    }
    assertThat(driver.startOrder())
        .containsExactly("first", "urgent", "x1", "y1", "x2", "y2", "x3");
  }

  @Test
  void aBlockedTaskHoldsUpNoOther() {
    Driver driver = Driver.with(slots(4).setPerRun(1).setPerAgent(Map.of("b", 1)));
    driver.submit(
        request("x1").setRunId("x"), request("x2").setRunId("x").setPriority(9),
        request("b1").setAgent("b"), request("b2").setAgent("b").setPriority(9),
        request("orphan").setAgent("c").setPriority(9), request("free"));

    assertThat(driver.running()).containsExactlyInAnyOrder("x1", "b1", "free");
    assertThat(driver.why("x2").getBlocker()).isEqualTo(Blocker.RUN_LIMIT);
    assertThat(driver.why("b2").getBlocker()).isEqualTo(Blocker.AGENT_LIMIT);
    assertThat(driver.why("b2").getHolders()).containsExactly("b1");
    assertThat(driver.why("orphan").getBlocker()).isEqualTo(Blocker.NO_WORKER);
  }

  @Test
  void raisingALimitStartsWhatItHeldBack() {
    Driver driver = Driver.with(slots(4).setPerRun(1));
    driver.submit(request("1").setRunId("x"), request("2").setRunId("x"));
    driver.ask(new Configure(slots(4).build()));
    assertThat(driver.running()).containsExactly("1", "2");
  }

  @Test
  void aLimitThatCannotTakeEffectIsRefusedByName() {
    Driver driver = Driver.with(slots(4));
    assertThat(driver.ask(new Configure(slots(2).setPerAgent(Map.of("a", 3)).build())).getMessage())
        .contains("limits.per_agent.a");
    assertThat(driver.ask(new Configure(slots(0).build())).getMessage()).contains("limits.slots");
    assertThat(driver.queries.overview().getLimits().getSlots()).isEqualTo(4);
  }

  @Test
  void anAgentThatWasNeverOfferedIsRefusedAfterAMinute() {
    Driver driver = Driver.with(slots(2));
    driver.submit(request("typo").setAgent("c"), request("early").setAgent("d"));
    driver.pass(59);
    assertThat(driver.reports("typo")).isEmpty();
    driver.join("late", 1, "", new AgentOffer("d", null));
    driver.pass(1);

    assertThat(driver.report("typo").getReason()).isEqualTo(Reason.REFUSED);
    assertThat(driver.report("typo").getSummary()).contains("agent c", "known agents: a, b, d");
    assertThat(driver.running()).containsExactly("early");
  }

  @Test
  void aKnownAgentWithoutAWorkerWaitsUntilItsDeadline() {
    Driver driver = Driver.with(slots(2));
    driver.lose(Driver.WORKER);
    driver.submit(request("1").setDeadline("90s"));
    driver.pass(89);
    assertThat(driver.reports("1")).isEmpty();
    driver.pass(1);
    assertThat(driver.report("1").getReason()).isEqualTo(Reason.TIMED_OUT);
    assertThat(driver.report("1").getSummary()).contains("no worker");
  }

  @Test
  void aFullQueueRefusesWithAReport() {
    Driver driver = Driver.with(slots(1).setQueue(2));
    driver.submit("1", "2", "3");
    assertThat(driver.report("3").getReason()).isEqualTo(Reason.REFUSED);
    assertThat(driver.report("3").getSummary()).contains("limits.queue");
  }

  @Test
  void aRequestMayNarrowItsAgentsBudgetButNotWidenIt() {
    Driver driver = Driver.with(slots(4));
    driver.join(
        "capped",
        4,
        "",
        new AgentOffer("c", Budget.newBuilder().setTokens(100L).setHardTimeout("5m").build()));
    driver.submit(
        request("narrow").setAgent("c").setBudget(Driver.tokens(10)),
        request("wide").setAgent("c").setBudget(Driver.tokens(101)));

    Allowance allowance = driver.dispatch("narrow").getAllowance();
    assertThat(List.of(allowance.getTokens(), allowance.getSoftMs(), allowance.getHardMs()))
        .containsExactly(10L, 270_000L, 300_000L);
    assertThat(driver.report("wide").getSummary()).contains("budget.tokens");
  }

  @Test
  void manyFreeSlotsAreFilledInSlices() {
    Driver driver = Driver.with(slots(1));
    IntStream.range(0, 700).forEach(i -> driver.submit("t" + i));
    driver.ask(new Configure(slots(700).build()));
    assertThat(driver.running()).hasSizeLessThan(300);
    driver.tick();
    assertThat(driver.running()).hasSize(700);
  }

  @Test
  void theSameIdIsOneTaskAndOtherContentIsRejected() {
    Driver driver = Driver.with(slots(2));
    driver.submit("1", "1");
    driver.finish("1");
    driver.submit("1");
    driver.send(
        new Command(
            null,
            null,
            new Submit(
                request("1").build(),
                "other",
                new Origin("requests", 2, 7L),
                null,
                "",
                null,
                false,
                null,
                false)));

    assertThat(driver.startOrder()).containsExactly("1");
    assertThat(driver.all(Repeated.class).getLast().getReport()).isEqualTo(driver.report("1"));
    Rejection rejection = driver.all(Rejection.class).getFirst();
    assertThat(rejection.getCode()).isEqualTo(RefusalCode.CONFLICT);
    assertThat(rejection.getOffset()).isEqualTo(7);
  }

  @Test
  void anIdIsFreeAgainAWeekAfterItsRunEnded() {
    Driver driver = Driver.with(slots(2));
    driver.submit("1");
    long first = driver.ref("1").getIncarnation();
    driver.finish("1");
    driver.nowMs += Duration.ofDays(7).toMillis() - 1;
    driver.tick();
    assertThat(driver.queries.task("1")).isPresent();

    driver.nowMs++;
    driver.tick();
    driver.submit("1");
    assertThat(driver.ref("1").getIncarnation()).isGreaterThan(first);
  }

  @Test
  void aRequestThatCannotBeDecidedChangesNothing() {
    Driver driver = Driver.with(slots(2));
    driver.expectsFaults = true;
    driver.submit(
        request("bad").setDeadline("soon"),
        request("huge").setGoal("x".repeat(1_000_000)),
        request("good"));

    assertThat(driver.all(Rejection.class))
        .extracting(Rejection::getTaskId)
        .containsExactly("bad", "huge");
    assertThat(driver.running()).containsExactly("good");
    assertThat(driver.queries.overview().getTotals().getLive()).isEqualTo(1);
  }
}
