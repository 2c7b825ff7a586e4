package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.WORKER;
import static dev.muster.scheduler.admission.Driver.request;
import static dev.muster.scheduler.admission.Driver.slots;
import static dev.muster.scheduler.admission.Driver.success;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.AgentOffer;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Evicted;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Fenced;
import dev.muster.schemas.admission.Heartbeat;
import dev.muster.schemas.admission.Holding;
import dev.muster.schemas.admission.Kill;
import dev.muster.schemas.admission.Pause;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.Send;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.Usage;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EndingsTest {
  private final Driver driver = Driver.with(slots(2));

  @Test
  void aRepeatedStaleOrForeignResultChangesNothing() {
    driver.submit("1");
    EndAttempt first = driver.ending("1", success()).build();
    driver.end("1", new Pause());

    assertThat(driver.ask(first).getRefusal()).isEqualTo(RefusalCode.STALE_ATTEMPT);
    assertThat(driver.ask(driver.ending("1", success()).setInputHash("other").build()).getRefusal())
        .isEqualTo(RefusalCode.CONFLICT);
    driver.finish("1");
    assertThat(driver.end("1", success()).getRefusal()).isEqualTo(RefusalCode.STALE_ATTEMPT);
    assertThat(driver.report("1").getAttempt()).isEqualTo(2);
  }

  @Test
  void savedOutputMakesASynthesizedReportPartial() {
    driver.submit("some", "none");
    Failure timeout = new Failure(Reason.TIMED_OUT, "killed at 5s", null, 0L);
    driver.ask(
        driver
            .ending("some", timeout)
            .setProgress(Progress.newBuilder().setOutput("[1]").build())
            .build());
    driver.ask(
        driver
            .ending("none", timeout)
            .setProgress(Progress.newBuilder().setSummary("starting").build())
            .build());

    Report some = driver.report("some");
    assertThat(
            List.<Object>of(
                some.getStatus(), some.getReason(), some.getSynthesized(), some.getOutput()))
        .containsExactly(Status.PARTIAL, Reason.TIMED_OUT, true, "[1]");
    assertThat(some.getGaps()).isNotEmpty();
    assertThat(driver.report("none").getStatus()).isEqualTo(Status.FAILED);
  }

  @Test
  void anOversizedReportFailsItsOwnTask() {
    driver.submit("1");
    driver.end("1", Report.newBuilder(success()).setSummary("x".repeat(600_000)).build());
    assertThat(driver.report("1").getReason()).isEqualTo(Reason.ERROR);
    assertThat(driver.running()).isEmpty();
  }

  @Test
  void aCommandThatThrowsFailsOnlyItsOwnTask() {
    driver.expectsFaults = true;
    driver.submit("1", "2");
    assertThat(driver.ask(driver.calling("1", "k".repeat(40_000)).build()).getRefusal())
        .isEqualTo(RefusalCode.INTERNAL);
    driver.confirmKill("1");
    assertThat(driver.report("1").getReason()).isEqualTo(Reason.ERROR);
    assertThat(driver.running()).containsExactly("2");
  }

  @Test
  void aLostWorkersTaskIsFencedAndTriedALimitedNumberOfTimes() {
    driver.submit("1");
    driver.lose(WORKER);
    for (String next : List.of("second", "third")) {
      driver.join(next, 1, "", new AgentOffer("a", null));
      driver.pass(3);
      assertThat(driver.dispatch("1").getFencedAttempt())
          .isEqualTo(driver.ref("1").getAttempt() - 1);
      driver.lose(next);
    }
    assertThat(driver.all(Fenced.class)).hasSize(3);
    assertThat(driver.report("1").getReason()).isEqualTo(Reason.WORKER_LOST);
    assertThat(driver.end("1", success()).getRefusal()).isEqualTo(RefusalCode.UNKNOWN_WORKER);
  }

  @Test
  void aBrokerOutageEvictsNobody() {
    driver.submit("1");
    driver.nowMs += 600_000;
    driver.tick();
    assertThat(driver.all(Evicted.class)).isEmpty();
    assertThat(driver.running()).containsExactly("1");
  }

  @Test
  void aDispatchIsLostOnlyOnceTheWorkerIsPastIt() {
    driver.submit("1");
    long sequence = driver.events.getLast().getTo().getSequence();
    driver.ask(new Heartbeat(WORKER, 1L, sequence - 1, List.of(), false));
    assertThat(driver.running()).containsExactly("1");
    driver.ask(new Heartbeat(WORKER, 2L, sequence, List.of(), false));
    assertThat(driver.why("1").getBlocker()).isEqualTo(Blocker.BACKOFF);
  }

  @Test
  void onlyATransientErrorIsRetriedAndItBacksOff() {
    driver.submit(
        request("busy").setBudget(Budget.newBuilder().setRetries(1L).build()), request("locked"));
    Failure busy =
        new Failure(Reason.ERROR, "busy", new TaskError(ErrorClass.TRANSIENT, "busy"), 5_000L);
    driver.end("busy", busy);
    driver.end(
        "locked",
        new Failure(Reason.ERROR, "401", new TaskError(ErrorClass.CREDENTIALS, "401"), 0L));
    driver.pass(4);
    assertThat(driver.running()).isEmpty();
    driver.pass(1);
    driver.end("busy", busy);

    assertThat(driver.report("busy").getUsage().getRetries()).isEqualTo(1);
    assertThat(driver.report("locked").getAttempt()).isEqualTo(1);
    assertThat(driver.report("locked").getError().getKind()).isEqualTo(ErrorClass.CREDENTIALS);
  }

  @Test
  void aTimeoutIsRetriedWithFreshTimeOnlyIfAskedFor() {
    driver.submit(
        request("1")
            .setBudget(Budget.newBuilder().setHardTimeout("10s").setRetryOnTimeout(true).build()));
    Usage ran = Usage.newBuilder().setRunningMs(10_000).build();
    driver.ask(
        driver
            .ending("1", new Failure(Reason.TIMED_OUT, "too slow", null, 0L))
            .setUsage(ran)
            .build());
    driver.pass(1);
    assertThat(driver.dispatch("1").getAllowance().getHardMs()).isEqualTo(20_000);
  }

  @Test
  void theBackstopCountsReportedRunningTimeOnly() {
    driver.submit(request("1").setBudget(Budget.newBuilder().setHardTimeout("10s").build()));
    driver.pass(60);
    assertThat(driver.all(Kill.class)).isEmpty();

    Holding overdue =
        new Holding(driver.ref("1"), Usage.newBuilder().setRunningMs(16_000).build(), null, false);
    driver.ask(new Heartbeat(WORKER, 10_000L, 0L, List.of(overdue), false));
    driver.confirmKill("1");
    assertThat(driver.report("1").getReason()).isEqualTo(Reason.TIMED_OUT);
  }

  @Test
  void localEffectsTieATaskToItsWorkspace() {
    driver.submit("1");
    driver.ask(
        driver
            .ending("1", Wait.newBuilder().setSleepMs(20_000L).build())
            .setLocalEffects(true)
            .build());
    driver.join("elsewhere", 1, "there", new AgentOffer("a", null));
    driver.lose(WORKER);
    driver.pass(310);
    assertThat(driver.report("1").getReason()).isEqualTo(Reason.WORKSPACE_LOST);
  }

  @Test
  void aStoppedTaskKeepsItsSlotUntilItsWorkerConfirms() {
    driver.submit("1", "2", "3");
    driver.ask(new Stop("1", null));
    assertThat(driver.running()).containsExactly("1", "2");
    driver.confirmKill("1");
    assertThat(driver.report("1").getSummary()).isEqualTo("it was stopped by operator");
    assertThat(driver.running()).containsExactly("2", "3");
  }

  @Test
  void aReportThatArrivesBeforeTheKillWins() {
    driver.submit("1");
    driver.ask(new Stop("1", null));
    driver.finish("1");
    assertThat(driver.report("1").getStatus()).isEqualTo(Status.SUCCEEDED);
  }

  @Test
  void aStopThatComesFirstHoldsUntilItIsResumed() {
    driver.ask(new Stop(null, "x"));
    driver.ask(new Stop("2", null));
    driver.submit(request("1").setRunId("x"), request("2"));
    assertThat(driver.all(Report.class))
        .extracting(Report::getReason)
        .containsExactly(Reason.STOPPED, Reason.STOPPED);
    assertThat(driver.ask(new Resume("1", null, null)).getMessage())
        .contains("its run x was stopped");

    driver.ask(new Resume(null, "x", null));
    driver.finish("1");
    assertThat(driver.reports("1")).extracting(Report::getGeneration).containsExactly(1, 2);
  }

  @Test
  void aLargeStopIsDoneInSlicesAndStartsNothingMeanwhile() {
    IntStream.range(0, 1_000).forEach(i -> driver.submit(request("t" + i).setRunId("x")));
    driver.ask(new Stop(null, "x"));
    assertThat(driver.all(Report.class)).hasSizeLessThan(300);
    driver.confirmKill("t0");
    driver.confirmKill("t1");
    driver.tick();
    assertThat(driver.all(Report.class)).hasSize(1_000);
    assertThat(driver.startOrder()).containsExactly("t0", "t1");
  }

  @Test
  void aRepeatedOperatorCommandChangesNothing() {
    driver.submit("1");
    Command stop = new Command("once", "operator", new Stop("1", null));
    driver.send(stop);
    driver.confirmKill("1");
    driver.ask(new Resume("1", null, null));

    assertThat(driver.send(stop))
        .extracting(Event::getBody)
        .containsExactly(new Ack("once", null, "stopping task 1"));
  }

  @Test
  void aResumeKeepsUsageAndCanOnlyRaiseTheBudget() {
    driver.submit(request("1").setBudget(Driver.tokens(100)));
    driver.ask(
        driver
            .ending("1", new Failure(Reason.BUDGET_EXHAUSTED, "tokens", null, 0L))
            .setUsage(Driver.used(90))
            .build());

    assertThat(driver.ask(new Resume("1", null, Driver.tokens(50))).getMessage())
        .contains("only raise budget.tokens");
    driver.ask(new Resume("1", null, Driver.tokens(200)));
    assertThat(driver.dispatch("1").getUsage().getTokens()).isEqualTo(90);
    assertThat(driver.dispatch("1").getAllowance().getTokens()).isEqualTo(200);
    assertThat(driver.ask(new Resume("1", null, null)).getMessage()).contains("has not ended");
  }

  @Test
  void aQuestionHoldsNoSlotAndAnEarlyAnswerIsNotMissed() {
    driver.submit("asks", "answered");
    Wait question = Wait.newBuilder().setMessages(1L).setQuestion("Which host?").build();
    driver.ask(new Send("answered", "a", true));
    driver.end("asks", question);
    driver.end("answered", question);
    assertThat(driver.running()).containsExactly("answered");
    assertThat(driver.why("asks").getMessage()).contains("Which host?");

    driver.ask(new Send("asks", "b", true));
    assertThat(driver.dispatch("asks").getArrivals().getMessages()).isEqualTo(1);
  }
}
