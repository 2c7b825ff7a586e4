package dev.muster.scheduler.admission.state;

import static java.util.Objects.requireNonNull;

import dev.muster.kit.store.Key;
import java.util.LinkedHashMap;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** Decoded copies of rows, within a share of the heap. The longest unused makes room. */
final class RecentRows {
  private static final int LARGEST_STORED_BYTES = 2_048;

  /** Roughly what a row's key, entry and objects take beyond their text. */
  private static final int OVERHEAD_BYTES = 512;

  private record Copy(SpecificRecord value, int heapBytes) {}

  private final LinkedHashMap<Key, Copy> copies = new LinkedHashMap<>(16, 0.75f, true);
  private long roomBytes;

  RecentRows(long roomBytes) {
    this.roomBytes = roomBytes;
  }

  @Nullable SpecificRecord get(RowKey<?> key) {
    Copy copy = copies.get(key.raw());
    return copy == null ? null : copy.value();
  }

  void put(RowKey<?> key, SpecificRecord value, int storedBytes) {
    if (storedBytes > LARGEST_STORED_BYTES) {
      remove(key);
      return;
    }
    Copy copy = new Copy(value, OVERHEAD_BYTES + storedBytes);
    roomBytes -= copy.heapBytes();
    reclaim(copies.put(key.raw(), copy));
    while (roomBytes < 0) {
      reclaim(requireNonNull(copies.pollFirstEntry()).getValue());
    }
  }

  void remove(RowKey<?> key) {
    reclaim(copies.remove(key.raw()));
  }

  private void reclaim(@Nullable Copy gone) {
    roomBytes += gone == null ? 0 : gone.heapBytes();
  }
}
