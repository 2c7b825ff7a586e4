package dev.muster.kit.erasure;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import dev.muster.kit.streams.Delivery;
import dev.muster.kit.streams.Outbox;
import dev.muster.schemas.common.ArtifactIds;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.erasure.ErasedTask;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.ErasureCursor;
import dev.muster.schemas.erasure.ErasureEntry;
import dev.muster.schemas.topics.Topic;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** One command's share of an erasure: how much more it may do, and what it has found. */
public final class ErasureSlice {
  /** In entries and KiB read. The step that spends the last of it is still finished. */
  private static final int EFFORT = 2_000;

  private static final int IDS_PER_RECORD = 2_000;

  private final Store store;
  private final ErasureCursor cursor;
  private final Delivery delivery;
  private final Outbox outbox;
  private final List<ErasedTask> tasks = new ArrayList<>();
  private final Set<String> artifacts = new TreeSet<>();
  private long effort = EFFORT;

  ErasureSlice(Store store, ErasureCursor cursor, Delivery delivery, Outbox outbox) {
    this.store = store;
    this.cursor = cursor;
    this.delivery = delivery;
    this.outbox = outbox;
  }

  public Erasure erasure() {
    return cursor.getErasure();
  }

  public Instant time() {
    return Instant.ofEpochMilli(delivery.timeMs());
  }

  public Outbox outbox() {
    return outbox;
  }

  public boolean isUser(String name) {
    return Hashes.sha256(name).equals(erasure().getUserHash());
  }

  /** Counts a value that was read against this slice. */
  public void spend(byte[] value) {
    spend(1 + value.length / 1024);
  }

  public void spend(long entries) {
    effort -= entries;
  }

  public boolean isSpent() {
    return effort <= 0;
  }

  /** Counts one journal, row or memory for the operator. */
  public void countRemoved() {
    cursor.setRemoved(cursor.getRemoved() + 1);
  }

  /** Marks a task as the user's, here and for the services that come after this one. */
  public void found(String taskId, long incarnation, String inputHash) {
    var task = new ErasedTask(Hashes.sha256(taskId), incarnation, inputHash);
    ErasureMarks.add(store, task);
    tasks.add(task);
  }

  /** Notes the artifacts of a value that is about to be deleted or rewritten. */
  public void release(byte[] value) {
    artifacts.addAll(ArtifactIds.in(value));
  }

  public void delete(Key key, byte[] value) {
    release(value);
    store.delete(key);
  }

  void announce() {
    if (!tasks.isEmpty()) {
      publish(tasks, List.of());
    }
    List<String> ids = List.copyOf(artifacts);
    for (int from = 0; from < ids.size(); from += IDS_PER_RECORD) {
      publish(List.of(), ids.subList(from, Math.min(ids.size(), from + IDS_PER_RECORD)));
    }
  }

  private void publish(List<ErasedTask> found, List<String> ids) {
    outbox.send(Topic.ERASURES, null, new ErasureEntry(new Erased(erasure().getId(), found, ids)));
  }
}
