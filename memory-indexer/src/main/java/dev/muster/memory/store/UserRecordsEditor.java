package dev.muster.memory.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryChange;
import dev.muster.schemas.memory.MemoryIds;
import dev.muster.schemas.memory.MemoryOwner;
import dev.muster.schemas.memory.RecallTrace;
import dev.muster.schemas.wire.StoredSerde;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Writes one user's master records. It keeps the layout, and knows none of the rules. */
public final class UserRecordsEditor extends UserRecords {
  private static final int MOST_FILED = 16;

  private final Store store;

  public UserRecordsEditor(Store store, String user) {
    super(store, user);
    this.store = store;
  }

  public MemoryOwner owner() {
    return owner;
  }

  public void saveOwner() {
    store.put(OWNERS.text(user()), owner);
  }

  /** Saves a memory as the user's next change. With {@code reindex}, search must read it anew. */
  public MemoryChange record(Memory memory, boolean reindex) {
    owner.setSequence(sequence() + 1);
    saveOwner();
    if (reindex) {
      if (memory.getPosition() > 0) {
        store.delete(queue().number(memory.getPosition()));
      }
      memory.setPosition(sequence());
      store.put(queue().number(sequence()), memory.getId().getBytes(UTF_8));
    }
    overwrite(memory);
    var change = new MemoryChange(user(), sequence(), Memory.newBuilder(memory).build());
    store.put(history(memory.getId()).number(sequence()), change);
    return change;
  }

  /** Saves a memory whose standing is the same. */
  public void overwrite(Memory memory) {
    Key listed = REVIEW.text(user()).text(memory.getId());
    if (ReviewQueue.holds(memory)) {
      store.put(listed, new MemoryIds(List.of(user(), memory.getId())));
    } else if (store.get(listed) != null) {
      store.delete(listed);
    }
    store.put(heads().text(memory.getId()), memory);
  }

  public void drop(MemoryChange change, String id) {
    store.delete(history(id).number(change.getSequence()));
  }

  public void put(Evidence evidence) {
    store.put(evidence().text(evidence.getId()), evidence);
  }

  public void drop(Evidence evidence) {
    store.delete(evidence().text(evidence.getId()));
  }

  public void put(RecallTrace trace) {
    store.put(traces().text(trace.getId()), trace);
    if (!trace.getTaskId().isEmpty()) {
      store.put(tracesOf(trace.getTaskId()).text(trace.getId()), trace.getId().getBytes(UTF_8));
    }
  }

  public void drop(RecallTrace trace) {
    store.delete(traces().text(trace.getId()));
    store.delete(tracesOf(trace.getTaskId()).text(trace.getId()));
  }

  /** Files an id under a label, which keeps only its latest few. */
  public void file(String label, String id) {
    List<String> ids = new ArrayList<>(filedUnder(label));
    ids.remove(id);
    ids.add(id);
    store.put(
        file(label), new MemoryIds(ids.subList(Math.max(0, ids.size() - MOST_FILED), ids.size())));
  }

  public void unfile(String label, String id) {
    List<String> ids = new ArrayList<>(filedUnder(label));
    if (!ids.remove(id)) {
      return;
    }
    if (ids.isEmpty()) {
      store.delete(file(label));
    } else {
      store.put(file(label), new MemoryIds(ids));
    }
  }

  /** Puts everything out of reach at once. This editor must not be used afterwards. */
  public MemoryChange abandon(Instant now) {
    owner.setEpoch(epoch() + 1);
    owner.setSequence(sequence() + 1);
    owner.setForgottenAt(now);
    saveOwner();
    return new MemoryChange(user(), sequence(), null);
  }

  /** Deletes some of what an abandoned epoch held, and says whether more is left. */
  public boolean sweep(long epoch, int limit) {
    Key prefix = RECORDS.text(user()).number(epoch);
    Key heads = prefix.text("m");
    int[] deleted = {0};
    store.scan(
        prefix,
        prefix.end(),
        (key, value) -> {
          if (key.compareTo(heads) > 0 && key.compareTo(heads.end()) < 0) {
            unlist(StoredSerde.of(Memory.class).decode(value).getId());
          }
          store.delete(key);
          return ++deleted[0] < limit;
        });
    return deleted[0] == limit;
  }

  private void unlist(String id) {
    Memory successor = memory(id);
    if (successor == null || !ReviewQueue.holds(successor)) {
      store.delete(REVIEW.text(user()).text(id));
    }
  }
}
