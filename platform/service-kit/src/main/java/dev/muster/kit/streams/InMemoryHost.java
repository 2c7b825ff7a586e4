package dev.muster.kit.streams;

import dev.muster.kit.store.MemoryStore;
import dev.muster.schemas.topics.Topic;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Runs one partition of a projection without a broker, for tests. Each command meets a new
 * projector, as after a crash.
 */
public final class InMemoryHost<C extends SpecificRecord> implements Outbox {
  private final Projection<C> projection;
  private final MemoryStore store;
  private final Deque<C> input = new ArrayDeque<>();
  private final List<SpecificRecord> sent = new ArrayList<>();

  public InMemoryHost(Projection<C> projection, MemoryStore store) {
    this.projection = projection;
    this.store = store;
  }

  /** Applies a command, and leaves those that the projector sends itself for {@link #drain}. */
  public void apply(C command) {
    projection.projectors().apply(store).apply(command, new Delivery("input", 0, 0, 0, 0), this);
  }

  /** Returns how many commands that took. */
  public int drain() {
    int count = 0;
    for (; !input.isEmpty(); count++) {
      apply(input.removeFirst());
    }
    return count;
  }

  /** What has been sent to a topic other than the input. */
  public <V extends SpecificRecord> List<V> sent(Topic<V> topic) {
    return sent.stream().filter(topic.type()::isInstance).map(topic.type()::cast).toList();
  }

  @Override
  public <V extends SpecificRecord> void send(
      Topic<V> topic, @Nullable String key, V value, Header... headers) {
    if (topic.equals(projection.input())) {
      input.add(projection.input().type().cast(value));
    } else {
      sent.add(value);
    }
  }

  @Override
  public <V extends SpecificRecord> void sendTo(
      Topic<V> topic, int partition, @Nullable String key, V value) {
    send(topic, key, value);
  }

  @Override
  public void survived(RuntimeException fault) {
    throw fault;
  }
}
