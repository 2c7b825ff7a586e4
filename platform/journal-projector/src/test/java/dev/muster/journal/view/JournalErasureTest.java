package dev.muster.journal.view;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.kit.store.MemoryStore;
import dev.muster.kit.streams.InMemoryHost;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.Arrivals;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.erasure.ErasedTask;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.ErasureEntry;
import dev.muster.schemas.erasure.PartErased;
import dev.muster.schemas.journal.Abandoned;
import dev.muster.schemas.journal.Fence;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.JournalPage;
import dev.muster.schemas.journal.Started;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Usage;
import dev.muster.schemas.topics.Topic;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class JournalErasureTest {
  private static final Erasure ERASURE =
      Erasure.newBuilder().setId(90).setOffset(100).setUserHash(Hashes.sha256("ann")).build();
  private static final AttemptRef ANNS = new AttemptRef("anns-task", 7L, 2);
  private static final ErasedTask MARK = new ErasedTask(Hashes.sha256("anns-task"), 7L, "hash");

  private final MemoryStore store = new MemoryStore();
  private final InMemoryHost<JournalEntry> host =
      new InMemoryHost<>(JournalProjector.PROJECTION, store);

  @Test
  void aJournalIsFoundByItsRequestAndItsTaskAndArtifactsAreAnnounced() {
    String artifact = "a".repeat(64);
    write(new AttemptRef("anns-task", 7L, 1), 0, new Fence());
    start(ANNS, "ann");
    write(ANNS, 2, new Abandoned(1, "secret sha256:" + artifact));
    start(new AttemptRef("bobs-task", 8L, 1), "bob");

    write(ANNS, 0, ERASURE);
    host.drain();

    assertThat(store.contents()).doesNotContain("secret", "ann");
    assertThat(read("bobs-task")).isPresent();
    assertThat(host.sent(Topic.ERASURES))
        .map(ErasureEntry::getBody)
        .containsExactly(
            new Erased(90L, List.of(MARK), List.of()),
            new Erased(90L, List.of(), List.of(artifact)),
            new PartErased(90L, "journal", 0, 1L));
  }

  @Test
  void aLongJournalIsHiddenAtOnceAndDeletedInSlices() {
    start(ANNS, "ann");
    for (int sequence = 2; sequence < 5_000; sequence++) {
      write(ANNS, sequence, new Abandoned(1, "secret"));
    }

    write(ANNS, 0, ERASURE);
    assertThat(read("anns-task")).isEmpty();
    assertThat(store.size()).isGreaterThan(2_000);
    write(ANNS, 5_000, new Abandoned(1, "secret"));
    host.drain();

    assertThat(store.contents()).doesNotContain("secret", "ann");
  }

  @Test
  void aLostAttemptsWritesGoOrAreRefusedAndALaterUseOfTheIdStays() {
    write(ANNS, 2, new Abandoned(1, "secret, with no request before it"));
    start(new AttemptRef("anns-task", 101L, 1), "ann");

    write(ANNS, 0, new Erased(90L, List.of(MARK), List.of()));
    write(ANNS, 0, ERASURE);
    host.drain();
    write(ANNS, 3, new Abandoned(1, "secret, and late"));

    assertThat(store.contents()).doesNotContain("secret");
    assertThat(read("anns-task").orElseThrow().getEntries())
        .map(entry -> entry.getRef().getIncarnation())
        .containsExactly(101L);
  }

  private void start(AttemptRef ref, String user) {
    var request = TaskRequest.newBuilder().setTaskId(ref.getTaskId()).setAgent("a").setGoal("");
    Dispatch dispatch =
        Dispatch.newBuilder()
            .setRef(ref)
            .setGeneration(1)
            .setRequest(request.setUser(user).build())
            .setInputHash("hash")
            .setAllowance(Allowance.newBuilder().build())
            .setUsage(Usage.newBuilder().build())
            .setDeadlineMs(0)
            .setArrivals(Arrivals.newBuilder().build())
            .build();
    write(ref, 1, new Started(dispatch, Map.of()));
  }

  private void write(AttemptRef ref, int sequence, Object body) {
    host.apply(JournalEntry.newBuilder().setRef(ref).setSequence(sequence).setBody(body).build());
  }

  private Optional<JournalPage> read(String task) {
    return new JournalQuery(task, null, null, false, 10).answer(store);
  }
}
