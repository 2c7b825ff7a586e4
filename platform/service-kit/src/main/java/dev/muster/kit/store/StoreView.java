package dev.muster.kit.store;

import dev.muster.schemas.wire.StoredSerde;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** Reads a store whose keys are sorted as unsigned bytes. */
public interface StoreView {
  /** Is shown one entry after another, for as long as it answers true. It may write meanwhile. */
  @FunctionalInterface
  interface Visitor {
    boolean visit(Key key, byte[] value);
  }

  byte @Nullable [] get(Key key);

  /** Visits the entries from {@code from} up to, but without, {@code to}. */
  void scan(Key from, Key to, Visitor visitor);

  /** Visits the same entries as {@link #scan}, last first. */
  void scanBack(Key from, Key to, Visitor visitor);

  default <V extends SpecificRecord> Optional<V> get(Key key, Class<V> type) {
    return Optional.ofNullable(get(key)).map(StoredSerde.of(type)::decode);
  }

  default long getNumber(Key key, long otherwise) {
    byte[] value = get(key);
    return value == null ? otherwise : ByteBuffer.wrap(value).getLong();
  }

  /**
   * Up to {@code limit} values under {@code prefix}, starting past {@code after} if it is given.
   */
  default <V extends SpecificRecord> List<V> list(
      Key prefix, @Nullable Key after, int limit, Class<V> type) {
    StoredSerde<V> serde = StoredSerde.of(type);
    List<V> values = new ArrayList<>();
    if (limit > 0) {
      scan(
          after == null ? prefix : after.end(),
          prefix.end(),
          (key, value) -> values.add(serde.decode(value)) && values.size() < limit);
    }
    return values;
  }
}
