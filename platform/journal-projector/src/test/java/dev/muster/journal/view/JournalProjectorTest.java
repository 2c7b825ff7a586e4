package dev.muster.journal.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.kit.store.MemoryStore;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.journal.Abandoned;
import dev.muster.schemas.journal.Checkpointed;
import dev.muster.schemas.journal.Fence;
import dev.muster.schemas.journal.Forget;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.JournalPage;
import dev.muster.schemas.journal.Payload;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class JournalProjectorTest {
  private static final long MONTH = JournalProjector.RETENTION.toMillis();

  private final MemoryStore store = new MemoryStore();
  private JournalProjector projector = new JournalProjector(store);
  private long now = 1_000;

  @Test
  void redeliveredEntryChangesNothing() {
    write(1, 1);
    write(1, 2);
    write(1, 1);
    write(1, 2);

    assertThat(journal()).containsExactly("1.1", "1.2");
  }

  @Test
  void fencedAttemptWritesNoMore() {
    write(1, 1);
    fence(1);
    write(1, 2);
    fence(1);
    write(2, 1);

    assertThat(journal()).containsExactly("1.1", "1.0", "2.1");
  }

  @Test
  void fenceRefusesAnAttemptThatHadNotWrittenYet() {
    fence(2);
    write(1, 1);
    write(2, 1);

    assertThat(journal()).containsExactly("2.0");
  }

  @Test
  void laterAttemptShutsOutEarlierOnesWithoutAFence() {
    write(1, 1);
    write(2, 1);
    write(1, 2);
    fence(1);
    write(2, 2);

    assertThat(journal()).containsExactly("1.1", "2.1", "2.2");
  }

  @Test
  void idUsedAgainInheritsNothing() {
    write(3, 1);
    fence(3);
    apply(new AttemptRef("task", 900L, 1), 1, new Abandoned(1, ""));

    assertThat(journal()).containsExactly("1.1");
    assertThat(names(read(7L, null, false, 10).orElseThrow())).containsExactly("3.1", "3.0");
  }

  @Test
  void resumeReadsFromTheLastCheckpointInPages() {
    Payload empty = new Payload("{}", null);
    write(1, 1);
    apply(ref(1), 2, new Checkpointed(2, 0, empty, empty, false));
    apply(ref(1), 3, new Checkpointed(3, 0, empty, empty, false));
    write(1, 4);
    write(1, 5);

    JournalPage first = read(7L, null, true, 2).orElseThrow();
    JournalPage second = read(7L, Long.valueOf(first.getNext()), true, 2).orElseThrow();

    assertThat(names(first)).containsExactly("1.3", "1.4");
    assertThat(names(second)).containsExactly("1.5");
    assertThat(second.getNext()).isNull();
  }

  @Test
  void pageOfLargeEntriesStopsEarly() {
    for (int sequence = 1; sequence <= 10; sequence++) {
      apply(ref(1), sequence, new Abandoned(1, "x".repeat(600_000)));
    }

    JournalPage page = read(7L, null, false, 100).orElseThrow();

    assertThat(page.getEntries()).hasSize(4);
    assertThat(page.getNext()).isEqualTo("4");
  }

  @Test
  void journalIsKeptForAMonthAfterItsLastEntryAndThenLeavesNothing() {
    for (int sequence = 1; sequence < 100; sequence++) {
      write(1, sequence);
    }
    now += MONTH - 10;
    write(1, 100);
    projector = new JournalProjector(store);

    passTime(MONTH - 10);
    assertThat(journal()).hasSize(100);

    passTime(2_000);
    assertThat(read(7L, null, false, 10)).as("a part is never served as the whole").isEmpty();
    for (int slice = 0; slice < 10; slice++) {
      passTime(2_000);
    }
    assertThat(store.size()).as("the other task's head, entry and expiry").isEqualTo(3);
  }

  @Test
  void journalIsKeptUntilItsTaskIsForgottenAndThenGoesWithoutFurtherEntries() {
    fence(1);
    for (int sequence = 1; sequence < 100; sequence++) {
      write(2, sequence);
    }
    now += 12 * MONTH;
    projector.dropDue(now);
    assertThat(journal()).hasSize(100);

    apply(ref(0), 0, new Forget());
    write(3, 1);
    assertThat(read(7L, null, false, 10)).isEmpty();
    while (projector.nextClockMs() <= now) {
      projector.dropDue(now);
    }
    assertThat(store.size()).isZero();
  }

  @Test
  void journalThatHasATermOfItsOwnKeepsIt() {
    write(1, 1);
    apply(ref(0), 0, new Forget());
    assertThat(journal()).containsExactly("1.1");
  }

  private void passTime(long millis) {
    now += millis;
    apply(new AttemptRef("other", 1L, 1), 1, new Abandoned(1, ""));
  }

  private void write(int attempt, int sequence) {
    apply(ref(attempt), sequence, new Abandoned(1, ""));
  }

  private void fence(int attempt) {
    apply(ref(attempt), 0, new Fence());
  }

  private static AttemptRef ref(int attempt) {
    return new AttemptRef("task", 7L, attempt);
  }

  private void apply(AttemptRef ref, int sequence, Object body) {
    JournalEntry entry =
        JournalEntry.newBuilder().setRef(ref).setSequence(sequence).setBody(body).build();
    projector.project(entry, now);
  }

  private Optional<JournalPage> read(
      @Nullable Long incarnation, @Nullable Long after, boolean fromCheckpoint, int limit) {
    return new JournalQuery("task", incarnation, after, fromCheckpoint, limit).answer(store);
  }

  private List<String> journal() {
    return names(read(null, null, false, 1_000).orElseThrow());
  }

  private static List<String> names(JournalPage page) {
    return page.getEntries().stream()
        .map(entry -> entry.getRef().getAttempt() + "." + entry.getSequence())
        .toList();
  }
}
