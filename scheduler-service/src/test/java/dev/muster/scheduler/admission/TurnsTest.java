package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.request;
import static dev.muster.scheduler.admission.Driver.slots;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.Send;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.Tick;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.Erase;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Turn;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class TurnsTest {
  private final Driver driver = Driver.with(slots(8));

  private static TaskRequest.Builder turn(String id) {
    return request(id).setConversation("c").setUser("ann").setGoal("say " + id);
  }

  private List<Turn> seenBy(String id) {
    return driver.queries.turns(id, Long.MAX_VALUE, 10).orElseThrow();
  }

  @Test
  void aTurnSeesThoseBeforeItAsTheyReallyEnded() {
    driver.submit(turn("1"), turn("2"), turn("3"), turn("4"));
    driver.ask(new Send("1", "order 5521", false));
    driver.ask(new Stop("2", null));
    driver.ask(new Stop("4", null));
    driver.finish("1");

    assertThat(seenBy("3"))
        .extracting(Turn::getGoal, Turn::getStatus, Turn::getReason, Turn::getMessages)
        .containsExactly(
            tuple("say 2", Status.FAILED, Reason.STOPPED, List.of()),
            tuple("say 1", Status.SUCCEEDED, Reason.REPORTED, List.of("order 5521")));
    assertThat(driver.queries.turns("3", seenBy("3").getFirst().getNumber(), 1).orElseThrow())
        .extracting(Turn::getTaskId)
        .containsExactly("1");
  }

  @Test
  void anotherUserOrNameIsAnotherConversation() {
    driver.submit(turn("1"), turn("2"));
    driver.finish("1");

    driver.submit(
        turn("bob").setUser("bob"),
        turn("nobody").setUser(null),
        turn("other").setConversation("d"),
        request("none"));

    assertThat(driver.running()).hasSize(5);
    assertThat(List.of("bob", "nobody", "other", "none")).allMatch(id -> seenBy(id).isEmpty());
  }

  @Test
  void aResumedTurnMovesToTheEnd() {
    driver.submit(turn("1"), turn("2"));
    driver.ask(new Stop("1", null));
    driver.confirmKill("1");
    driver.ask(new Resume("1", null, null));
    assertThat(seenBy("2")).extracting(Turn::getReason).containsExactly(Reason.STOPPED);

    driver.finish("2");
    assertThat(seenBy("1")).extracting(Turn::getTaskId).containsExactly("2");
    driver.finish("1");
    driver.submit(turn("3"));

    assertThat(seenBy("3")).extracting(Turn::getTaskId).containsExactly("1", "2");
  }

  @Test
  void aTurnIsKeptForTheRetentionAndNoLonger() {
    var tick = new Command(null, null, new Tick(Duration.ofDays(30).toMillis(), true));
    driver.send(tick);
    for (String id : List.of("1", "2")) {
      driver.submit(turn(id));
      driver.finish(id);
      driver.nowMs += Duration.ofDays(20).toMillis();
      driver.send(tick);
    }
    driver.submit(turn("3"));

    assertThat(seenBy("3")).extracting(Turn::getTaskId).containsExactly("2");
  }

  @Test
  void anErasedUsersConversationStartsAfreshAndTheirKeyGoesToTheNextInLine() {
    driver.submit(turn("bob1").setUser("bob"), turn("1"), turn("2").setKey("k"), turn("3"));
    driver.submit(turn("bob2").setUser("bob").setKey("k"));
    driver.finish("bob1", "1");

    driver.ask(new Erase(Hashes.sha256("ann")));
    driver.tick();
    driver.confirmKill("2");
    driver.tick();

    assertThat(driver.startOrder()).containsExactly("bob1", "1", "2", "bob2");
    assertThat(driver.store.contents())
        .doesNotContain("say 1", "say 2", "say 3", Turns.conversationOf(turn("1").build()));
    assertThat(seenBy("bob2")).extracting(Turn::getTaskId).containsExactly("bob1");
    driver.submit(turn("4"));
    assertThat(driver.running()).contains("4");
    assertThat(seenBy("4")).isEmpty();
  }
}
