package dev.muster.client;

import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.schemas.wire.BadRecordException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.WakeupException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands a topic's committed records to a listener, on a thread of its own, until it is closed. */
public final class Subscription implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Subscription.class);
  private static final Duration PAUSE = Duration.ofSeconds(1);

  private final TopicReader reader;
  private final Consumer<ConsumerRecord<String, byte[]>> listener;
  private final CompletableFuture<Void> ended = new CompletableFuture<>();
  private volatile boolean closed;

  private Subscription(TopicReader reader, Consumer<ConsumerRecord<String, byte[]>> listener) {
    this.reader = reader;
    this.listener = listener;
  }

  static Subscription start(TopicReader reader, Consumer<ConsumerRecord<String, byte[]>> listener) {
    var subscription = new Subscription(reader, listener);
    Thread.ofPlatform().daemon().name("muster-subscription").start(subscription::follow);
    return subscription;
  }

  /** Completes after {@link #close}; fails if the listener throws or Kafka refuses the reader. */
  public CompletableFuture<Void> ended() {
    return ended;
  }

  @Override
  public void close() {
    closed = true;
    reader.wakeup();
  }

  private void follow() {
    try (reader) {
      while (!closed) {
        for (ConsumerRecord<String, byte[]> record : reader.poll(PAUSE)) {
          deliver(record);
        }
      }
    } catch (WakeupException e) {
      LOG.debug("Closed while waiting for records");
    } catch (InterruptedException | RuntimeException | Error e) {
      ended.completeExceptionally(new MusterException("Stopped following Kafka", e));
    }
    ended.complete(null);
  }

  private void deliver(ConsumerRecord<String, byte[]> record) throws InterruptedException {
    while (!closed) {
      try {
        listener.accept(record);
        return;
      } catch (BadRecordException e) {
        LOG.warn("Skipped offset {} of {}: {}", record.offset(), record.topic(), e.getMessage());
        return;
      } catch (RegistryUnavailableException e) {
        LOG.warn("Waiting for the schema registry: {}", e.getMessage());
        Thread.sleep(PAUSE);
      }
    }
  }
}
