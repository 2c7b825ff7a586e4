package dev.muster.kit.streams;

import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;
import org.jspecify.annotations.Nullable;

/**
 * Flushes a {@link StreamsStore} inside every transaction, whatever prompts the commit. Streams
 * tells only caching stores that a commit is coming, so this poses as one. That interface is
 * internal: should a new version stop calling it, {@link #commit} fails loudly.
 */
final class BeforeCommit implements StateStore, CachedStateStore<Void, Void> {
  static final String NAME = "before-commit";

  private @Nullable StreamsStore store;
  private boolean open;

  void flushes(StreamsStore flushed) {
    store = flushed;
  }

  @Override
  public void flushCache() {
    if (store != null) {
      store.flush();
    }
  }

  @Override
  public void commit(Map<TopicPartition, Long> offsets) {
    if (store != null && !store.isFlushed()) {
      throw new IllegalStateException("Kafka Streams committed without the waiting writes");
    }
  }

  @Override
  public void clearCache() {
    store = null;
  }

  @Override
  public boolean setFlushListener(CacheFlushListener<Void, Void> listener, boolean sendOldValues) {
    return false;
  }

  @Override
  public String name() {
    return NAME;
  }

  @Override
  public void init(StateStoreContext context, StateStore root) {
    context.register(root, (key, value) -> {});
    open = true;
  }

  @Override
  public void close() {
    store = null;
    open = false;
  }

  @Override
  public boolean persistent() {
    return false;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  /** It has nothing to cache or log, so there is nothing to set. */
  static final class Builder implements StoreBuilder<BeforeCommit> {
    @Override
    public Builder withCachingEnabled() {
      return this;
    }

    @Override
    public Builder withCachingDisabled() {
      return this;
    }

    @Override
    public Builder withLoggingEnabled(Map<String, String> settings) {
      return this;
    }

    @Override
    public Builder withLoggingDisabled() {
      return this;
    }

    @Override
    public BeforeCommit build() {
      return new BeforeCommit();
    }

    @Override
    public Map<String, String> logConfig() {
      return Map.of();
    }

    @Override
    public boolean loggingEnabled() {
      return false;
    }

    @Override
    public String name() {
      return NAME;
    }
  }
}
