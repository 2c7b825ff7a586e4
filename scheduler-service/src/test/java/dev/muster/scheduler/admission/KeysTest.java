package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.forResults;
import static dev.muster.scheduler.admission.Driver.request;
import static dev.muster.scheduler.admission.Driver.slots;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.TaskRequest;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KeysTest {
  private final Driver driver = Driver.with(slots(8));

  /** The first letter of its id is its key. */
  private static TaskRequest.Builder keyed(String id) {
    return request(id).setKey(id.substring(0, 1));
  }

  @Test
  void aKeyRunsInTheOrderOfAdmissionWhateverThePriorityAndOthersGoOn() {
    driver.submit(keyed("a1"), keyed("a2"), keyed("a3").setPriority(9), keyed("b1"), request("c"));

    assertThat(driver.running()).containsExactlyInAnyOrder("a1", "b1", "c");
    assertThat(driver.why("a3").getBlocker()).isEqualTo(Blocker.KEY);
    assertThat(driver.why("a3").getHolders()).containsExactly("a1", "a2");
    assertThat(driver.why("a2").getMessage())
        .isEqualTo("the tasks of key 'a' run one at a time, and it waits for a1 to end");

    driver.restart();
    driver.finish("a1", "a2");
    assertThat(driver.startOrder()).containsExactly("a1", "b1", "c", "a2", "a3");
    assertThat(driver.report("a1").getKey()).isEqualTo("a");
  }

  @Test
  void aTaskKeepsItsKeyThroughRetriesAndWaits() {
    driver.submit(keyed("a1"), keyed("a2"));

    driver.end(
        "a1", new Failure(Reason.ERROR, "busy", new TaskError(ErrorClass.TRANSIENT, "busy"), 0L));
    driver.pass(3);
    driver.end("a1", Wait.newBuilder().setSleepMs(2_000L).build());
    driver.pass(3);
    driver.finish("a1");

    assertThat(driver.startOrder()).containsExactly("a1", "a1", "a1", "a2");
  }

  @Test
  void aStoppedTaskHoldsItsKeyUntilItIsDeadAndAResumedOneGoesToTheBack() {
    driver.submit(keyed("a1"), keyed("a2"), keyed("a3"), keyed("a4"));

    driver.ask(new Stop("a2", null));
    driver.ask(new Stop("a1", null));
    assertThat(driver.startOrder()).containsExactly("a1");
    driver.confirmKill("a1");
    driver.ask(new Resume("a1", null, null));
    driver.finish("a3", "a4");

    assertThat(driver.startOrder()).containsExactly("a1", "a3", "a4", "a1");
  }

  @Test
  void stoppingARunEndsALongQueueInSlicesAndStartsNoneOfIt() {
    IntStream.range(0, 2_000).forEach(n -> driver.submit(keyed("a" + n).setRunId("r")));
    driver.submit(keyed("a-other"));

    driver.ask(new Stop(null, "r"));
    driver.confirmKill("a0");
    assertThat(driver.all(Report.class)).hasSizeLessThan(1_000);
    driver.tick();

    assertThat(driver.all(Report.class)).hasSize(2_000);
    assertThat(driver.startOrder()).containsExactly("a0", "a-other");
  }

  @Test
  void aNamedDeadlineCountsTheWaitAndTheDefaultDoesNot() {
    driver.submit(keyed("a1").setDeadline("3d"), keyed("a2").setDeadline("1h"), keyed("a3"));

    driver.nowMs += Duration.ofHours(47).toMillis();
    driver.pass(1);
    assertThat(driver.report("a2").getReason()).isEqualTo(Reason.TIMED_OUT);
    assertThat(driver.report("a2").getSummary()).contains("waits for a1");
    driver.nowMs += Duration.ofHours(23).toMillis();
    driver.finish("a1");

    assertThat(driver.dispatch("a3").getDeadlineMs())
        .isEqualTo(driver.nowMs + Duration.ofHours(24).toMillis());
  }

  @Test
  void childrenWithTheirLeadsKeyWaitForEachOtherAndNotForIt() {
    driver.submit(keyed("a1"), keyed("a2"));

    driver.spawn("a1", keyed("a1/1"), keyed("a1/2").setPriority(1), request("plain"));
    assertThat(driver.running()).containsExactlyInAnyOrder("a1", "a1/1", "plain");
    driver.finish("a1/1");

    assertThat(driver.running()).containsExactlyInAnyOrder("a1", "a1/2", "plain");
  }

  @Test
  void aResumedLeadsChildrenComeBackOnlyWithItsTurn() {
    driver.submit(keyed("a1"), keyed("a2"));
    driver.spawn("a1", keyed("a1/1"));
    driver.ask(new Stop("a1", null));
    driver.confirmKill("a1/1");
    driver.confirmKill("a1");

    driver.ask(new Resume("a1", null, null));
    assertThat(driver.running()).containsExactly("a2");
    driver.finish("a2");

    assertThat(driver.running()).containsExactlyInAnyOrder("a1", "a1/1");
  }

  @Test
  void leadsThatWantEachOthersKeyLoseOneChildAndNoMore() {
    driver.submit(keyed("a1"), keyed("b1"));
    driver.spawn("a1", keyed("b-for-a"));
    driver.spawn("b1", keyed("a-for-b"));
    driver.end("a1", forResults(1));
    driver.pass(20);
    assertThat(driver.all(Report.class)).as("while one lead can still end").isEmpty();

    driver.end("b1", forResults(1));
    driver.pass(30);

    assertThat(driver.all(Report.class)).hasSize(1);
    assertThat(driver.report("a-for-b").getSummary())
        .endsWith("waits for a1 to end, which in turn waits for this task's lead");
    driver.finish("b1");
    assertThat(driver.running()).containsExactly("b-for-a");
  }

  @Test
  void aTaskWithAKeyAndAConversationWaitsForBoth() {
    driver.submit(
        keyed("a1"), request("turn").setConversation("a"), keyed("a2").setConversation("a"));
    assertThat(driver.running()).containsExactlyInAnyOrder("a1", "turn");

    driver.finish("a1");
    assertThat(driver.why("a2").getHolders()).containsExactly("turn");
    driver.finish("turn");

    assertThat(driver.running()).containsExactly("a2");
  }
}
