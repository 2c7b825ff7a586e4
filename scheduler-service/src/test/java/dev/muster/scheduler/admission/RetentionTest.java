package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.request;
import static dev.muster.scheduler.admission.Driver.slots;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.kit.store.Key;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Configure;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Leave;
import dev.muster.schemas.admission.Repeated;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.RunForgotten;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.TaskForgotten;
import dev.muster.schemas.admission.Tick;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.Erase;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Rejection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class RetentionTest {
  private static final long DEFAULT_MS = Duration.ofDays(30).toMillis();

  private final Driver driver = Driver.with(slots(8));

  @Test
  void finishedWorkStaysForTheDefaultAndTheOtherServicesHearWhenItGoes() {
    pass("PT0S");
    finish("t");
    pass("P29D");
    assertThat(forgotten()).isEmpty();

    pass("P1DT1M");

    assertThat(driver.queries.task("t")).isEmpty();
    assertThat(driver.all(TaskForgotten.class))
        .containsExactly(new TaskForgotten(driver.ref("t").getIncarnation(), false));
    assertThat(driver.all(RunForgotten.class)).containsExactly(new RunForgotten(true));
  }

  @Test
  void workThatAnEarlierReleaseFinishedGetsTheLongerTerm() {
    finish("t");
    pass("P8D");
    assertThat(forgotten()).isEmpty();
    pass("P23D");
    assertThat(forgotten()).containsExactly("t");
  }

  @Test
  void taskThatOutlivesAnEarlierReleasesJournalIsNotResumed() {
    for (String id : List.of("soon", "late")) {
      var old = new Submit(request(id).build(), "hash", null, null, "", null, false, null, false);
      driver.send(new Command(null, null, old));
    }
    driver.submit("new");
    for (String id : List.of("soon", "late", "new")) {
      driver.ask(new Stop(id, null));
      driver.confirmKill(id);
    }
    retain("P90D");

    pass("P27D");
    assertThat(driver.ask(new Resume("soon", null, null)).getRefusal()).isNull();
    pass("P4D");
    assertThat(driver.ask(new Resume("late", null, null)).getMessage())
        .contains("it would repeat its effects");
    assertThat(driver.ask(new Resume("new", null, null)).getRefusal()).isNull();
  }

  @Test
  void changeHoldsForWhatHasFinishedAlready() {
    retain("PT1H");
    finish("t");
    retain("P90D");
    pass("P60D");
    assertThat(forgotten()).isEmpty();
    retain("P1D");
    assertThat(forgotten()).containsExactly("t");
  }

  @Test
  void limitsThatNameNoRetentionNeverShortenIt() {
    retain("PT1H");
    driver.ask(new Configure(slots(8).build()));
    finish("t");
    pass("P29D");
    retain("P90D");
    driver.ask(new Configure(slots(4).build()));
    pass("P60D");
    assertThat(forgotten()).isEmpty();
    pass("P2D");
    assertThat(forgotten()).containsExactly("t");
  }

  @Test
  void nothingGoesOnATickThatDoesNotForget() {
    retain("PT1M");
    finish("t");
    driver.nowMs += DEFAULT_MS;
    driver.send(new Command(null, null, new Tick(DEFAULT_MS, false)));
    driver.submit("t");
    assertThat(driver.all(Repeated.class).getFirst().getReport()).isNotNull();
  }

  @Test
  void shortRetentionRefusesARepeatAndAResumeForAWeekAndThenLeavesNothing() {
    retain("PT1M");
    finish("t");
    pass("PT2M");
    pass("P6D");

    driver.submit("t");
    assertThat(driver.all(Rejection.class).getFirst().getMessage())
        .contains("has passed its retention");
    assertThat(driver.ask(new Resume("t", null, null)).getRefusal())
        .isEqualTo(RefusalCode.NOT_FOUND);
    assertThat(driver.startOrder()).containsExactly("t");

    driver.ask(new Leave(Driver.WORKER));
    pass("P8D");
    List<Character> tables = new ArrayList<>();
    driver.store.scan(Key.of('0'), Key.of('~'), (key, value) -> tables.add((char) key.bytes()[0]));
    assertThat(tables).isSubsetOf('T', 'L', 'A');
  }

  @Test
  void shortRetentionKeepsAStoppedRunClosedForAWeek() {
    retain("PT1M");
    driver.ask(new Stop(null, "run"));
    pass("P6D");
    driver.submit(request("late").setRunId("run"));
    assertThat(driver.report("late").getReason()).isEqualTo(Reason.STOPPED);

    pass("PT2M");
    pass("P8D");
    assertThat(driver.all(RunForgotten.class)).hasSize(1);
  }

  @Test
  void runThatNeverFallsIdleLosesItsOldTasksButNoChildOfALiveOne() {
    retain("PT1M");
    driver.submit(request("old").setRunId("run"), request("lead").setRunId("run"));
    driver.spawn("lead", request("child"));
    driver.finish("old", "child");
    driver.end("lead", Wait.newBuilder().setMessages(1L).build());
    pass("PT1H");
    assertThat(forgotten()).containsExactly("old");
    assertThat(driver.all(RunForgotten.class)).isEmpty();
  }

  @Test
  void ledgerThatAnyRequestHasNamedOutlivesTheRunOfItsName() {
    retain("PT1M");
    driver.submit(request("own"), request("shared"), request("user").setLedger("shared"));
    driver.spawn("own", request("child").setLedger("own"));
    driver.finish("child", "own", "shared", "user");
    pass("PT2M");
    assertThat(driver.events)
        .filteredOn(event -> event.getBody().equals(new RunForgotten(true)))
        .map(Event::getRunId)
        .containsExactly("own", "user");
  }

  @Test
  void batchTakesItsOwnLedgerAlongButNotOneThatItNamed() {
    retain("PT1M");
    for (String id : List.of("own", "named")) {
      var batch = request(id).setRunId("run").setAgent(RequestCheck.BATCH_AGENT);
      batch.setLedger(id.equals("named") ? id : null);
      driver.send(new Command(null, null, RequestCheck.check(batch.build())));
      driver.ask(new Stop(id, null));
    }
    pass("PT2M");
    assertThat(forgotten()).containsExactly("own", "named");
    assertThat(driver.all(TaskForgotten.class))
        .map(TaskForgotten::getDropsLedger)
        .containsExactly(true, false);
  }

  @Test
  void ledgerThatOthersUsedStillGoesAfterItsRunsLastTaskWasErased() {
    retain("PT1M");
    driver.submit(request("bobs").setRunId("shared"));
    driver.finish("bobs");
    pass("PT40S");
    driver.submit(request("anns").setRunId("shared").setUser("ann"));
    driver.finish("anns");
    pass("PT40S");
    assertThat(forgotten()).containsExactly("bobs");

    driver.ask(new Erase(Hashes.sha256("ann")));
    pass("PT0S");
    assertThat(driver.queries.task("anns")).isEmpty();
    pass("PT1M");

    assertThat(driver.all(RunForgotten.class)).containsExactly(new RunForgotten(true));
    assertThat(driver.queries.run("shared")).isEmpty();
  }

  @Test
  void backlogGoesInBoundedSteps() {
    retain("PT1M");
    for (int task = 0; task < 3_000; task++) {
      finish("t" + task);
    }
    pass("PT2M");
    assertThat(forgotten()).hasSize(3_000).doesNotHaveDuplicates();
    assertThat(driver.events).allMatch(event -> event.getIndex() < 300);
  }

  @Test
  void retentionUnderAMinuteIsRefused() {
    assertThat(driver.ask(new Configure(slots(8).setRetentionMs(59_999L).build())).getMessage())
        .contains("retention_ms is 59999");
  }

  private void finish(String id) {
    driver.submit(id);
    driver.finish(id);
  }

  private void retain(String span) {
    driver.ask(new Configure(slots(8).setRetentionMs(Duration.parse(span).toMillis()).build()));
    pass("PT0S");
  }

  private void pass(String span) {
    driver.nowMs += Duration.parse(span).toMillis();
    int ticks = 0;
    do {
      assertThat(ticks++).as("forgetting comes to an end").isLessThan(200);
      driver.send(new Command(null, null, new Tick(DEFAULT_MS, true)));
    } while (Math.min(driver.admission.dueMs(), driver.admission.forgetsFromMs()) <= driver.nowMs);
  }

  private List<String> forgotten() {
    return driver.events.stream()
        .filter(event -> event.getBody() instanceof TaskForgotten)
        .map(Event::getTaskId)
        .toList();
  }
}
