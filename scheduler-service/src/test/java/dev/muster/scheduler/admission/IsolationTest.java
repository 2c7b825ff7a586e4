package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.WORKER;
import static dev.muster.scheduler.admission.Driver.request;
import static dev.muster.scheduler.admission.Driver.slots;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Evicted;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.Tick;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Breaks the stored state, which no command is known to do, and sees the rest go on. */
class IsolationTest {
  private final Driver driver = newDriver();

  @AfterEach
  void noSoundCommandWasRefused() {
    assertThat(driver.all(Ack.class)).map(Ack::getRefusal).containsOnlyNulls();
  }

  @Test
  void aTaskThatCannotStartFailsAlone() {
    driver.submit(request("1"), request("broken").setAgent("b"), request("3"));
    RowKey<Join> key = Tables.OFFERS.key(WORKER);
    Join offer = driver.store.get(key.raw(), Join.class).orElseThrow();
    offer.getAgents().getLast().setBudget(Budget.newBuilder().setSoftTimeout("soon").build());
    driver.store.put(key.raw(), offer);
    driver.restart();

    driver.finish("1");

    assertThat(faults()).containsExactly("the queued task broken was set aside");
    assertThat(driver.report("broken").getReason()).isEqualTo(Reason.ERROR);
    assertThat(driver.running()).containsExactly("3");
  }

  @Test
  void aTaskThatCanNeitherStartNorEndLeavesTheQueue() {
    driver.submit(request("1"), request("broken").setRunId("r"), request("3").setRunId("r"));
    remove(Tables.REQUESTS.key("broken"));

    driver.finish("1");

    assertThat(driver.running()).containsExactly("3");
    driver.finish("3");
    assertThat(faults()).isEmpty();
  }

  @Test
  void aRunWhoseQueueIsBrokenHoldsUpNoOther() {
    driver.submit("1", "broken", "3");
    remove(Tables.TASKS.key("broken"));

    driver.finish("1");

    assertThat(faults()).containsExactly("the queue of run broken was set aside");
    assertThat(driver.running()).containsExactly("3");
  }

  @Test
  void aStopGoesPastATaskThatCannotEnd() {
    driver.submit(request("1"), request("broken").setRunId("r"), request("3").setRunId("r"));
    remove(Tables.REQUESTS.key("broken"));

    driver.ask(new Stop(null, "r"));

    assertThat(faults()).containsExactly("the swept task broken was set aside");
    assertThat(driver.report("3").getReason()).isEqualTo(Reason.STOPPED);
  }

  @Test
  void aTimerThatThrowsIsDroppedAndTheOthersRing() {
    driver.submit(request("1"), request("a").setDeadline("5s"), request("b").setDeadline("5s"));
    remove(Tables.REQUESTS.key("a"));

    driver.nowMs += 5_000;
    driver.send(new Command(null, null, new Tick()));

    assertThat(faults()).containsExactly("the timer of task a was set aside");
    assertThat(driver.report("b").getReason()).isEqualTo(Reason.TIMED_OUT);
    assertThat(driver.admission.dueMs()).isGreaterThan(driver.nowMs);
  }

  @Test
  void aWorkerIsEvictedThoughOneOfItsTasksIsBroken() {
    driver.submit("broken");
    remove(Tables.REQUESTS.key("broken"));

    driver.lose(WORKER);

    assertThat(driver.all(Evicted.class)).hasSize(1);
  }

  @Test
  void aValueThatOutgrowsTheStoreIsTracedToItsItem() {
    driver.submit(request("1"), request("big").setRunId("r"), request("3").setRunId("r"));
    TaskState task = driver.store.get(Tables.TASKS.key("big").raw(), TaskState.class).orElseThrow();
    task.setHasProgress(true);
    driver.store.put(Tables.TASKS.key("big").raw(), task);
    driver.store.put(
        Tables.PROGRESS.key("big").raw(),
        Progress.newBuilder().setSummary("x".repeat(1_000_000)).build());
    driver.restart();

    driver.ask(new Stop(null, "r"));

    assertThat(faults()).containsExactly("the swept task big was set aside");
    assertThat(driver.report("3").getReason()).isEqualTo(Reason.STOPPED);
  }

  @Test
  void theReportOfAFaultIsTheSameInEveryLocale() {
    Locale usual = Locale.getDefault(Locale.Category.FORMAT);
    Report expected = reportOfAFault();
    try {
      Locale.setDefault(Locale.Category.FORMAT, Locale.forLanguageTag("ar-EG"));
      assertThat(reportOfAFault()).isEqualTo(expected);
    } finally {
      Locale.setDefault(Locale.Category.FORMAT, usual);
    }
    assertThat(expected.getSummary()).containsPattern("of \\d+ bytes is too large to store");
  }

  private static Report reportOfAFault() {
    Driver own = newDriver();
    own.submit("1");
    own.ask(own.calling("1", "key").setTool("t".repeat(1_000_000)).build());
    own.confirmKill("1");
    return own.report("1");
  }

  private static Driver newDriver() {
    Driver made = Driver.with(slots(1));
    made.expectsFaults = true;
    return made;
  }

  private void remove(RowKey<?> key) {
    driver.store.delete(key.raw());
    driver.restart();
  }

  private List<String> faults() {
    return driver.admission.faults().stream().map(Throwable::getMessage).toList();
  }
}
