package dev.muster.kit.store;

import dev.muster.schemas.wire.StoredSerde;
import java.nio.ByteBuffer;
import org.apache.avro.specific.SpecificRecord;

/** One partition's state. Its writes commit together with the command that caused them. */
public interface Store extends StoreView {
  void put(Key key, byte[] value);

  void delete(Key key);

  @SuppressWarnings("unchecked")
  default <V extends SpecificRecord> void put(Key key, V value) {
    put(key, StoredSerde.of((Class<V>) value.getClass()).encode(value));
  }

  default void putNumber(Key key, long value) {
    put(key, ByteBuffer.allocate(Long.BYTES).putLong(value).array());
  }
}
