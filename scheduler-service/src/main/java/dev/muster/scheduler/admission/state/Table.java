package dev.muster.scheduler.admission.state;

import dev.muster.kit.store.Key;
import dev.muster.schemas.wire.StoredSerde;
import org.apache.avro.specific.SpecificRecord;

/** The values of one type under one leading byte of the store's keys. */
public final class Table<V extends SpecificRecord> {
  /** How much of a table is also kept in memory. */
  enum Kept {
    NONE,
    RECENT,
    /** Only its keys: for large values that come and go, and are found by a scan. */
    KEYS,
    /** For queue-like tables: RocksDB scans slow down on deleted keys until it compacts them. */
    ALL
  }

  private final Class<V> type;
  private final StoredSerde<V> serde;
  private final Kept kept;
  private final RowKey<V> all;

  Table(char tag, Class<V> type, Kept kept) {
    this.type = type;
    this.serde = StoredSerde.of(type);
    this.kept = kept;
    this.all = new RowKey<>(this, Key.of(tag));
  }

  /** The prefix of every key, which is also the key of a table that has one value. */
  public RowKey<V> all() {
    return all;
  }

  public RowKey<V> key(String first) {
    return all.and(first);
  }

  public RowKey<V> key(long first) {
    return all.and(first);
  }

  Kept kept() {
    return kept;
  }

  V cast(SpecificRecord value) {
    return type.cast(value);
  }

  byte[] encode(SpecificRecord value) {
    return serde.encode(cast(value));
  }

  V decode(byte[] bytes) {
    return serde.decode(bytes);
  }
}
