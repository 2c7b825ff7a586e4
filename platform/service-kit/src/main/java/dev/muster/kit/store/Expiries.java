package dev.muster.kit.store;

import java.util.ArrayList;
import java.util.List;

/**
 * Drops entries when their time has come, a few with each command, so that a store stays bounded
 * and no command takes long. One instance serves one store.
 */
public final class Expiries {
  /** Each value under it is the key that expires. */
  public static final Key INDEX = Key.of('~');

  private static final int SLICE = 64;
  private static final long LOOK_EVERY_MS = 1_000;

  private final Store store;

  /** Deleted keys slow a scan until compaction, so each one starts where the last stopped. */
  private Key cursor = INDEX;

  private long nextLookMs;

  public Expiries(Store store) {
    this.store = store;
  }

  /** Arranges for the entry at {@code key} to be dropped at {@code timeMs}. */
  public void add(Key key, long timeMs) {
    Key entry = INDEX.number(timeMs).text(key.toString());
    store.put(entry, key.bytes());
    if (entry.compareTo(cursor) < 0) {
      cursor = entry;
    }
    nextLookMs = Math.min(nextLookMs, timeMs);
  }

  /** Nothing is due before this. */
  public long nextLookMs() {
    return nextLookMs;
  }

  /** Drops a slice of what is due. */
  public void sweep(long nowMs) {
    takeDue(nowMs).forEach(store::delete);
  }

  /** Takes a slice of the keys that are due off the index, and leaves their entries alone. */
  public List<Key> takeDue(long nowMs) {
    if (nowMs < nextLookMs) {
      return List.of();
    }
    List<Key> due = new ArrayList<>();
    nextLookMs = Long.MAX_VALUE;
    store.scan(
        cursor,
        INDEX.end(),
        (entry, key) -> {
          long timeMs = entry.firstNumber();
          if (timeMs > nowMs || due.size() == SLICE) {
            nextLookMs = timeMs > nowMs ? Math.max(timeMs, nowMs + LOOK_EVERY_MS) : nowMs;
            return false;
          }
          store.delete(entry);
          cursor = entry;
          return due.add(Key.wrap(key));
        });
    return due;
  }
}
