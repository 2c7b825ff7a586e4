package dev.muster.kit.streams;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.state.KeyValueStore;

/** Writes a store of Kafka Streams, and so its changelog. */
final class StreamsStore extends StreamsView implements Store {
  private final KeyValueStore<Bytes, byte[]> store;

  StreamsStore(KeyValueStore<Bytes, byte[]> store) {
    super(store);
    this.store = store;
  }

  @Override
  public void put(Key key, byte[] value) {
    store.put(raw(key), value);
  }

  @Override
  public void delete(Key key) {
    // The store's own delete would first read the old value, to return it.
    store.put(raw(key), null);
  }
}
