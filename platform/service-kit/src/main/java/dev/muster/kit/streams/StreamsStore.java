package dev.muster.kit.streams;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/**
 * Writes a store of Kafka Streams. Writes wait here until the commit, so a key that one transaction
 * writes many times reaches RocksDB and the changelog once. Streams' own cache does the same, but
 * keeps its keys sorted, which took a third of the scheduler's thread.
 */
final class StreamsStore extends StreamsView implements Store {
  private static final int MOST_WAITING_BYTES = 4 * 1024 * 1024;

  private final KeyValueStore<Bytes, byte[]> store;

  /** A null value is a deletion. */
  private final Map<Key, byte @Nullable []> waiting = new LinkedHashMap<>();

  /** For each table, which a key's first byte names, the greatest of its waiting keys. */
  private final @Nullable Key[] greatest = new Key[1 << Byte.SIZE];

  private long waitingBytes;
  private boolean logged;

  StreamsStore(KeyValueStore<Bytes, byte[]> store) {
    super(store);
    this.store = store;
  }

  @Override
  public byte @Nullable [] get(Key key) {
    byte[] value = waiting.get(key);
    return value != null || waiting.containsKey(key) ? value : super.get(key);
  }

  @Override
  public void scan(Key from, Key to, Visitor visitor) {
    flushFor(from, to);
    super.scan(from, to, visitor);
  }

  @Override
  public void scanBack(Key from, Key to, Visitor visitor) {
    flushFor(from, to);
    super.scanBack(from, to, visitor);
  }

  @Override
  public void put(Key key, byte[] value) {
    waiting.put(key, value);
    note(key);
    waitingBytes += value.length;
    if (waitingBytes > MOST_WAITING_BYTES) {
      flush();
    }
  }

  @Override
  public void delete(Key key) {
    waiting.put(key, null);
    note(key);
  }

  boolean isFlushed() {
    return waiting.isEmpty();
  }

  /** Whether writes have gone to the changelog since the last commit. */
  boolean hasOpenedTransaction() {
    return logged;
  }

  void committed() {
    logged = false;
  }

  void flush() {
    logged |= !waiting.isEmpty();
    // Null deletes. The store's own delete would first read the old value, to return it.
    // In order of their keys, RocksDB finds the place of each near that of the last.
    waiting.entrySet().stream()
        .sorted(Map.Entry.comparingByKey())
        .forEach(write -> store.put(raw(write.getKey()), write.getValue()));
    waiting.clear();
    Arrays.fill(greatest, null);
    waitingBytes = 0;
  }

  private void note(Key key) {
    Key known = greatest[tableOf(key)];
    if (known == null || known.compareTo(key) < 0) {
      greatest[tableOf(key)] = key;
    }
  }

  /** A scan reads RocksDB, but need not cost the keys outside its range their shared writes. */
  private void flushFor(Key from, Key to) {
    for (int table = tableOf(from); table <= tableOf(to); table++) {
      Key last = greatest[table];
      if (last != null && last.compareTo(from) >= 0) {
        flush();
        return;
      }
    }
  }

  private static int tableOf(Key key) {
    return Byte.toUnsignedInt(key.bytes()[0]);
  }
}
