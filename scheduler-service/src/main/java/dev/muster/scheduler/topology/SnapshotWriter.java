package dev.muster.scheduler.topology;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import dev.muster.kit.streams.Delivery;
import dev.muster.schemas.admission.Snapshot;
import dev.muster.schemas.admission.SnapshotPart;
import dev.muster.schemas.admission.StoredRow;
import dev.muster.schemas.topics.Topic;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Copies the scheduler's state as it stood before one command, while later commands go on. A scan
 * copies a slice at a time, and an entry that is written before the scan has reached it is copied
 * first. The state machine therefore writes through this store.
 *
 * <p>A snapshot's progress is only in memory, so a restart leaves it unfinished and begins another.
 */
public final class SnapshotWriter implements Store {
  /** The rules of the releases that recorded no version. */
  public static final int FIRST_RULES = 1;

  private static final Key LAST_SNAPSHOT = Key.of('0');
  private static final Key FIRST_TABLE = Key.of('A');
  private static final Key PAST_TABLES = Key.of('z').end();

  /** With the largest entry on top, a part is still well under the size of a record. */
  private static final int PART_BYTES = 256 * 1024;

  private static final int SLICE_ROWS = 1_024;
  private static final int COMMANDS_PER_SLICE = 64;

  private final Store store;
  private final int rules;
  private final List<SnapshotPart> ready = new ArrayList<>();
  private @Nullable Snapshot last;
  private @Nullable Copy copy;

  /** Whatever lies before {@code next} has been copied. */
  private final class Copy {
    final Snapshot snapshot;
    Key next = FIRST_TABLE;
    List<StoredRow> rows = new ArrayList<>();
    long bytes;
    long parts;
    long commands;

    Copy(Snapshot snapshot) {
      this.snapshot = snapshot;
    }

    /** Returns whether the part has room for more. */
    boolean add(Key key, byte @Nullable [] value) {
      rows.add(
          new StoredRow(
              ByteBuffer.wrap(key.bytes()), value == null ? null : ByteBuffer.wrap(value)));
      bytes += key.bytes().length + (value == null ? 0 : value.length);
      boolean full = bytes >= PART_BYTES || rows.size() >= SLICE_ROWS;
      if (full) {
        endPart(snapshot);
      }
      return !full;
    }

    void endPart(Snapshot of) {
      ready.add(new SnapshotPart(of, parts++, rows));
      rows = new ArrayList<>();
      bytes = 0;
    }
  }

  public SnapshotWriter(Store store, int rules) {
    this.store = store;
    this.rules = rules;
    last = store.get(LAST_SNAPSHOT, Snapshot.class).orElse(null);
  }

  /** When the next snapshot should begin, such that the topics always hold one with its sequel. */
  long dueMs(long retentionMs) {
    return last == null
        ? Long.MAX_VALUE
        : last.getTimeMs() + Math.min(retentionMs, Topic.RETENTION.toMillis()) / 2;
  }

  boolean isUnderWay() {
    return copy != null;
  }

  /** Begins a snapshot if one is due. It says which rules decide this command. */
  public void beforeCommand(Delivery command, long retentionMs) {
    if (copy != null) {
      if (++copy.commands % COMMANDS_PER_SLICE == 0) {
        copySlice();
      }
    } else if (last == null
        || !last.getComplete()
        || last.getRules() != rules
        || dueMs(retentionMs) <= command.timeMs()) {
      long offset = command.offset();
      var snapshot = new Snapshot(offset, command.timeMs(), rules, rulesSince(offset), false);
      remember(snapshot);
      copy = new Copy(snapshot);
      copySlice();
    }
  }

  public void copySlice() {
    Copy current = copy;
    if (current == null) {
      return;
    }
    Key from = current.next;
    current.next = PAST_TABLES;
    store.scan(
        from,
        PAST_TABLES,
        (key, value) -> {
          boolean room = current.add(key, value);
          if (!room) {
            current.next = Key.wrap(Arrays.copyOf(key.bytes(), key.bytes().length + 1));
          }
          return room;
        });
    if (current.next.equals(PAST_TABLES)) {
      Snapshot complete = Snapshot.newBuilder(current.snapshot).setComplete(true).build();
      current.endPart(complete);
      remember(complete);
      copy = null;
    }
  }

  /** Copies nothing more of the state as it was. The next command begins another snapshot. */
  void abandon() {
    copy = null;
  }

  /** Hands over the parts that are ready. */
  public void drain(Consumer<SnapshotPart> topic) {
    ready.forEach(topic);
    ready.clear();
  }

  @Override
  public void put(Key key, byte[] value) {
    copyFirst(key);
    store.put(key, value);
  }

  @Override
  public void delete(Key key) {
    copyFirst(key);
    store.delete(key);
  }

  @Override
  public byte @Nullable [] get(Key key) {
    return store.get(key);
  }

  @Override
  public void scan(Key from, Key to, Visitor visitor) {
    store.scan(from, to, visitor);
  }

  @Override
  public void scanBack(Key from, Key to, Visitor visitor) {
    store.scanBack(from, to, visitor);
  }

  private void copyFirst(Key key) {
    if (copy != null && key.compareTo(copy.next) >= 0) {
      copy.add(key, store.get(key));
    }
  }

  private long rulesSince(long offset) {
    if (last != null) {
      return last.getRules() == rules ? last.getRulesSince() : offset;
    }
    List<Key> any = new ArrayList<>();
    store.scan(FIRST_TABLE, PAST_TABLES, (key, value) -> !any.add(key));
    return rules == FIRST_RULES || any.isEmpty() ? 0 : offset;
  }

  private void remember(Snapshot snapshot) {
    last = snapshot;
    store.put(LAST_SNAPSHOT, snapshot);
  }
}
