package dev.muster.kit.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.kit.store.Key;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.streams.state.internals.InMemoryKeyValueStore;
import org.junit.jupiter.api.Test;

class StreamsStoreTest {
  private final StreamsStore store = new StreamsStore(new InMemoryKeyValueStore("state"));

  @Test
  void aScanSeesTheWaitingWritesInItsRange() {
    store.put(Key.of('a').text("gone"), new byte[0]);
    store.flush();
    store.delete(Key.of('a').text("gone"));
    assertThat(keys('a', 'a')).isEmpty();

    store.put(Key.of('b').text("new"), new byte[0]);
    assertThat(keys('a', 'c')).containsExactly(Key.of('b').text("new"));
  }

  @Test
  void aScanLeavesTheWritesOfOtherTablesWaiting() {
    store.put(Key.of('x').text("hot"), new byte[0]);

    assertThat(keys('a', 'c')).isEmpty();
    assertThat(store.isFlushed()).isFalse();
  }

  @Test
  void aScanLeavesTheWritesBeforeItWaitingAndSoOpensNoTransaction() {
    Key inside = Key.of('a').text("inside");
    store.put(Key.of('a'), new byte[0]);
    store.scan(inside, inside.end(), (key, value) -> true);
    assertThat(store.hasOpenedTransaction()).isFalse();

    store.put(inside, new byte[0]);
    store.scan(inside, inside.end(), (key, value) -> true);
    assertThat(store.hasOpenedTransaction()).isTrue();

    store.committed();
    assertThat(store.hasOpenedTransaction()).isFalse();
  }

  private List<Key> keys(char first, char last) {
    List<Key> keys = new ArrayList<>();
    store.scan(Key.of(first), Key.of(last).end(), (key, value) -> keys.add(key));
    return keys;
  }
}
