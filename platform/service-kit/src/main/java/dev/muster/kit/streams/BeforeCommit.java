package dev.muster.kit.streams;

import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorNode;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;
import org.jspecify.annotations.Nullable;

/**
 * Calls a {@link Listener} inside every transaction, whatever prompts the commit. Streams tells
 * only caching stores that a commit is coming, so this poses as one. That interface is internal:
 * should a new version stop calling it, the next commit fails loudly.
 */
final class BeforeCommit implements StateStore, CachedStateStore<Void, Void> {
  static final String NAME = "before-commit";

  interface Listener {
    /** Writes all that must be in the transaction, or come before it. */
    void beforeCommit();

    void afterCommit();
  }

  private @Nullable Listener listener;
  private @Nullable InternalProcessorContext<?, ?> context;
  private @Nullable ProcessorNode<?, ?, ?, ?> node;
  private boolean open;

  /** The listener may forward records from the node whose {@code init} calls this. */
  void calls(Listener called, ProcessorContext<?, ?> of) {
    context = (InternalProcessorContext<?, ?>) of;
    node = context.currentNode();
    listener = called;
  }

  @Override
  public void flushCache() {
    if (listener != null && context != null) {
      ProcessorNode<?, ?, ?, ?> current = context.currentNode();
      context.setCurrentNode(node);
      try {
        listener.beforeCommit();
      } finally {
        context.setCurrentNode(current);
      }
    }
  }

  @Override
  public void commit(Map<TopicPartition, Long> offsets) {
    if (listener != null) {
      listener.afterCommit();
    }
  }

  @Override
  public void clearCache() {
    listener = null;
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
    listener = null;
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
