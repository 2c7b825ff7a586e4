package dev.muster.kit.streams;

import dev.muster.schemas.topics.Changelog;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * Tells when a local store is too far behind to catch up from its changelog. Compaction drops the
 * record of a deletion after a while, and a store that missed it would keep the row.
 *
 * <p>It goes by the changelog's records and not by the age of files, so it also holds for a folder
 * that was copied back, and for a process that was frozen or cut off.
 */
final class RestoreGuard {
  /** Half, to leave room for clocks that differ. */
  private static final long MOST_BEHIND_MS = Changelog.DELETIONS_KEPT.toMillis() / 2;

  /** The store lacks the records from {@code offset} on, and none that it needs is older. */
  private record Place(long offset, long timeMs) {}

  private static final Place UNKNOWN = new Place(0, Long.MIN_VALUE);

  private final Map<TopicPartition, Place> places = new HashMap<>();

  /** An empty store needs only the deletions that happen from now on. */
  void startEmpty(TopicPartition partition, long nowMs) {
    places.put(partition, new Place(0, nowMs));
  }

  void resume(TopicPartition partition, long offset) {
    Place known = placeOf(partition);
    places.put(partition, new Place(offset, (known.offset() <= offset ? known : UNKNOWN).timeMs()));
  }

  /** Whether the changelog still has every deletion that the store lacks, given its next record. */
  boolean mayCatchUp(TopicPartition partition, long nextOffset, long nextTimeMs, long nowMs) {
    Place place = placeOf(partition);
    // One missing offset is a transaction's marker. More may be records of any age.
    boolean adjoins = nextOffset <= place.offset() + 1;
    long sinceMs = adjoins ? Math.max(place.timeMs(), nextTimeMs) : place.timeMs();
    return sinceMs >= nowMs - MOST_BEHIND_MS;
  }

  void advance(TopicPartition partition, long lastOffset, long lastTimeMs) {
    long sinceMs = Math.max(placeOf(partition).timeMs(), lastTimeMs);
    places.put(partition, new Place(lastOffset + 1, sinceMs));
  }

  private Place placeOf(TopicPartition partition) {
    return places.getOrDefault(partition, UNKNOWN);
  }
}
