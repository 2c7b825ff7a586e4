package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.forResults;
import static dev.muster.scheduler.admission.Driver.request;
import static dev.muster.scheduler.admission.Driver.slots;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Kill;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.Send;
import dev.muster.schemas.admission.Tick;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.Erase;
import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.PartErased;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.TaskRequest;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class ErasuresTest {
  private static final String ANN = "ann@example.org";
  private static final Erase ERASE = new Erase(Hashes.sha256(ANN));

  private final Driver driver = Driver.with(slots(3));

  @Test
  void aTreeIsStoppedAndThenDroppedWithItsApprovalsMessagesAndRun() {
    driver.submit(anns("lead").setConversation("secret-chat"));
    driver.spawn("lead", request("private-1").setGoal("secret"), request("private-2"));
    driver.end("lead", forResults(2));
    driver.finish("private-2");
    driver.permit(
        driver.calling("private-1", "k").setArguments("\"secret\"").setApprovalMs(99_000L));
    driver.ask(new Send("lead", "secret", true));
    driver.submit(request("bobs").setUser("bob"));

    driver.ask(ERASE);
    driver.tick();
    assertThat(driver.all(Kill.class)).map(Kill::getRef).containsExactly(driver.ref("private-1"));
    assertThat(driver.all(Erasure.class)).as("while a task still runs").isEmpty();
    driver.confirmKill("private-1");
    driver.tick();

    assertThat(driver.report("lead").getReason()).isEqualTo(Reason.STOPPED);
    assertThat(driver.store.contents()).doesNotContain("secret", "private-", ANN);
    assertThat(driver.running()).containsExactly("bobs");
    assertThat(driver.queries.run("lead")).isEmpty();
    assertThat(driver.all(PartErased.class)).map(PartErased::getRemoved).containsExactly(3L);
    assertThat(driver.events.getLast().getOffset())
        .isEqualTo(driver.all(Erasure.class).getFirst().getOffset());
  }

  @Test
  void nothingOfTheUserStartsMeanwhileAndAfterwardsAnIdIsFreeAgain() {
    driver.submit(anns("stopped"), anns("running"));
    driver.confirmKill("stopped");

    driver.ask(ERASE);
    driver.submit(anns("new"));
    driver.spawn("running", request("a-child"));
    assertThat(driver.ask(new Resume("stopped", null, null)).getMessage()).contains("being erased");
    driver.lose(Driver.WORKER);

    assertThat(driver.all(Rejection.class))
        .map(Rejection::getCode)
        .containsExactly(RefusalCode.WRONG_STATE);
    assertThat(driver.startOrder()).containsExactly("stopped", "running");
    assertThat(driver.queries.task("a-child")).isEmpty();
    assertThat(driver.end("running", Driver.success()).getRefusal()).isNotNull();
    assertThat(driver.store.contents()).doesNotContain("secret");

    driver.submit(anns("running"));
    assertThat(driver.queries.task("running").orElseThrow().getTask().getIncarnation())
        .isGreaterThan(driver.all(Erasure.class).getFirst().getOffset());
  }

  @Test
  void manyTasksGoInSlicesThroughRestartsAndASharedRunKeepsTheOthers() {
    driver.submit("x", "y", "z");
    for (int i = 0; i < 1_500; i++) {
      driver.submit((i % 2 == 0 ? anns("t" + i) : request("t" + i)).setRunId("shared"));
    }

    driver.ask(ERASE);
    while (driver.all(Erasure.class).isEmpty()) {
      driver.restart();
      assertThat(driver.send(new Command(null, null, new Tick()))).hasSizeLessThan(300);
    }

    assertThat(driver.store.contents()).doesNotContain("secret", ANN);
    assertThat(driver.all(Erased.class)).hasSize(750);
    assertThat(driver.queries.run("shared").orElseThrow())
        .extracting("tasks", "live", "failed")
        .containsExactly(750L, 750L, 0L);
  }

  @Test
  void theArtifactsOfATaskAreAnnouncedAndASecondCommandJoinsTheFirst() {
    driver.submit(anns("t").setInput("\"sha256:" + "a".repeat(64) + "\""));
    driver.finish("t");

    driver.ask(ERASE);
    driver.ask(ERASE);
    driver.tick();

    assertThat(driver.all(Erased.class))
        .map(Erased::getArtifacts)
        .containsExactly(List.of("a".repeat(64)));
    assertThat(driver.all(Erasure.class)).hasSize(1);
  }

  @Test
  void anErasureSaysSinceWhenOthersMayHoldUnrecordedUploads() {
    driver.submit(anns("t"));
    driver.finish("t");
    driver.ask(ERASE);
    driver.tick();

    driver.submit("older");
    var dispatched = Instant.ofEpochMilli(driver.nowMs);
    driver.nowMs += 1_000;
    driver.submit("newer");
    driver.ask(ERASE);
    driver.tick();

    assertThat(driver.all(Erasure.class))
        .map(Erasure::getRunningSince)
        .containsExactly(null, dispatched);
  }

  @Test
  void aNameInPlaceOfItsHashIsRefusedAndNotStored() {
    assertThat(driver.ask(new Erase(ANN)).getRefusal()).isEqualTo(RefusalCode.INVALID);
    assertThat(driver.store.contents()).doesNotContain(ANN);
  }

  private static TaskRequest.Builder anns(String id) {
    return request(id).setUser(ANN).setGoal("secret");
  }
}
