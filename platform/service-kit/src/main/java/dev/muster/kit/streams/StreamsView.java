package dev.muster.kit.streams;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.StoreView;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.ReadOnlyKeyValueStore;
import org.jspecify.annotations.Nullable;

/** Reads a store of Kafka Streams. */
class StreamsView implements StoreView {
  private final ReadOnlyKeyValueStore<Bytes, byte[]> store;

  StreamsView(ReadOnlyKeyValueStore<Bytes, byte[]> store) {
    this.store = store;
  }

  static Bytes raw(Key key) {
    return Bytes.wrap(key.bytes());
  }

  @Override
  public byte @Nullable [] get(Key key) {
    return store.get(raw(key));
  }

  @Override
  public void scan(Key from, Key to, Visitor visitor) {
    if (from.compareTo(to) < 0) {
      visit(store.range(raw(from), raw(to)), to, visitor);
    }
  }

  @Override
  public void scanBack(Key from, Key to, Visitor visitor) {
    if (from.compareTo(to) < 0) {
      visit(store.reverseRange(raw(from), raw(to)), to, visitor);
    }
  }

  private static void visit(KeyValueIterator<Bytes, byte[]> range, Key excluded, Visitor visitor) {
    try (range) {
      while (range.hasNext()) {
        KeyValue<Bytes, byte[]> entry = range.next();
        Key key = Key.wrap(entry.key.get());
        if (!key.equals(excluded) && !visitor.visit(key, entry.value)) {
          return;
        }
      }
    }
  }
}
