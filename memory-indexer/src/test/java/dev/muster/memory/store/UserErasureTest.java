package dev.muster.memory.store;

import static dev.muster.memory.MemoryDriver.PERSON;
import static dev.muster.memory.MemoryDriver.ask;
import static dev.muster.memory.MemoryDriver.draft;
import static dev.muster.memory.MemoryDriver.finding;
import static dev.muster.memory.MemoryDriver.page;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.kit.streams.InMemoryHost;
import dev.muster.memory.MemoryDriver;
import dev.muster.memory.topology.MemoryProjector;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.erasure.ErasedTask;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.ErasureEntry;
import dev.muster.schemas.erasure.PartErased;
import dev.muster.schemas.memory.ForgetUser;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryCommand;
import dev.muster.schemas.memory.MemoryKind;
import dev.muster.schemas.memory.Remember;
import dev.muster.schemas.memory.Writer;
import dev.muster.schemas.memory.WriterRole;
import dev.muster.schemas.topics.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class UserErasureTest {
  private static final String ANN = "ann@example.org";

  private final MemoryDriver driver = new MemoryDriver();
  private final List<Erasure> toldToIndexes = new ArrayList<>();
  private final InMemoryHost<MemoryCommand> host =
      new InMemoryHost<>(
          MemoryProjector.projection((user, sequence) -> {}, toldToIndexes::add), driver.store);
  private final Erasure erasure =
      Erasure.newBuilder().setId(9).setUserHash(Hashes.sha256(ANN)).setAt(driver.now).build();

  @Test
  void memoriesEvidenceTracesReceiptsAndTheNameGoAndAnotherUserStays() {
    say(ANN, PERSON, "An older secret");
    driver.send(ANN, PERSON, new ForgetUser());
    driver.now = driver.now.plusSeconds(1);
    say(ANN, PERSON, "I keep a secret");
    var seen =
        draft(
            "The secret shop opens at nine",
            MemoryKind.FACT,
            MemoryDriver.RUN,
            page("http://secret", "The secret shop opens at nine"));
    driver.send(ANN, driver.agent(WriterRole.CHILD), new Remember(List.of(seen), List.of()));
    driver.recall(finding(), ask("Which secret?").setUser(ANN).setTaskId("t").build());
    say("bob", PERSON, "I like tea");
    assertThat(driver.review()).hasSize(1);

    erase();

    assertThat(driver.store.contents()).doesNotContain("secret", ANN);
    assertThat(texts("bob")).containsExactly("I like tea");
    assertThat(host.sent(Topic.ERASURES))
        .containsExactly(new ErasureEntry(new PartErased(9L, "memory", 0, 3L)));
    assertThat(toldToIndexes).contains(erasure);
  }

  @Test
  void theTracesOfAUserWithoutMemoriesGoToo() {
    driver.recall(finding(), ask("Which secret?").setUser(ANN).build());
    assertThat(driver.store.contents()).contains("secret");

    erase();

    assertThat(driver.store.contents()).doesNotContain("secret", ANN);
  }

  @Test
  void anErasedTaskLeavesNothingAndTheUserMayBeginAgain() {
    Writer lost = driver.agent(WriterRole.LEAD);
    var task = new ErasedTask(Hashes.sha256("lost"), 1L, "");
    host.apply(new MemoryCommand("", "", PERSON, new Erased(9L, List.of(task), List.of())));
    erase();
    driver.pass(Duration.ofSeconds(1));

    say(ANN, lost, "A late secret");
    driver.recall(finding(), ask("A late secret?").setUser(ANN).setTaskId("lost").build());
    assertThat(driver.store.contents()).doesNotContain("secret", ANN);

    say(ANN, PERSON, "I am back");
    erase();
    assertThat(texts(ANN)).containsExactly("I am back");
  }

  private void erase() {
    host.apply(new MemoryCommand("", "", PERSON, erasure));
    host.drain();
  }

  private void say(String user, Writer writer, String text) {
    driver.send(user, writer, new Remember(List.of(draft(text)), List.of()));
  }

  private List<String> texts(String user) {
    return driver.userRecords(user).memories(null, 10).stream().map(Memory::getText).toList();
  }
}
