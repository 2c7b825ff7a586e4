package dev.muster.scheduler.admission.state;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A store on the heap, for replays and tests. */
public final class MemoryStore implements Store {
  private final NavigableMap<byte[], byte[]> entries = new TreeMap<>(Arrays::compareUnsigned);

  @Override
  public byte @Nullable [] get(byte[] key) {
    return entries.get(key);
  }

  @Override
  public List<Map.Entry<byte[], byte[]>> scan(byte[] from, byte[] to, int limit) {
    return entries.subMap(from, to).entrySet().stream()
        .limit(limit)
        .map(Map.Entry::copyOf)
        .toList();
  }

  @Override
  public void put(byte[] key, byte[] value) {
    entries.put(key, value);
  }

  @Override
  public void delete(byte[] key) {
    entries.remove(key);
  }
}
