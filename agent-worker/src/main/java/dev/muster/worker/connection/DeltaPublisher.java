package dev.muster.worker.connection;

import dev.muster.schemas.journal.ReplyDelta;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Publishes deltas, and drops those that it cannot. It has a thread and a producer of its own, so
 * that a topic that is missing, forbidden or slow holds up no journal.
 */
final class DeltaPublisher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DeltaPublisher.class);
  private static final int MOST_QUEUED = 4_096;
  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofSeconds(30);
  private static final Map<String, Object> SETTINGS =
      Map.of(
          ProducerConfig.ACKS_CONFIG,
          "1",
          ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG,
          false,
          ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION,
          1,
          ProducerConfig.LINGER_MS_CONFIG,
          20,
          ProducerConfig.BUFFER_MEMORY_CONFIG,
          4 * 1024 * 1024,
          ProducerConfig.MAX_BLOCK_MS_CONFIG,
          5_000);

  private final Connection connection;
  private final BlockingQueue<ReplyDelta> queue = new ArrayBlockingQueue<>(MOST_QUEUED);
  private final Thread sender;
  private final AtomicBoolean warned = new AtomicBoolean();
  private volatile @Nullable Exception failure;

  DeltaPublisher(Connection connection) {
    this.connection = connection;
    this.sender = Thread.ofPlatform().daemon().name("muster-worker-deltas").start(this::run);
  }

  void offer(ReplyDelta delta) {
    var unused = queue.offer(delta);
  }

  private void run() {
    try {
      while (true) {
        Exception cause = sendUntilFailure(queue.take());
        if (!sender.isInterrupted() && warned.compareAndSet(false, true)) {
          LOG.warn(
              "Replies show only once they are finished while {} cannot be written: {}",
              connection.name(Topic.DELTAS),
              cause.toString());
        }
        Thread.sleep(PAUSE_AFTER_FAILURE);
        queue.clear();
        failure = null;
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  /** A producer that has failed is closed, or it would ask for a missing topic without end. */
  private Exception sendUntilFailure(ReplyDelta first) throws InterruptedException {
    Producer<String, byte[]> producer = null;
    try {
      producer = connection.producer(SETTINGS);
      for (ReplyDelta delta = first; ; delta = queue.take()) {
        var record = connection.record(Topic.DELTAS, delta.getRef().getTaskId(), delta);
        var unused = producer.send(record, (where, error) -> failure = error);
        Exception cause = failure;
        if (cause != null) {
          return cause;
        }
      }
    } catch (RuntimeException e) {
      return e;
    } finally {
      if (producer != null) {
        close(producer);
      }
    }
  }

  private static void close(Producer<String, byte[]> producer) {
    // Kafka's close throws on a thread that is interrupted.
    boolean interrupted = Thread.interrupted();
    producer.close(Duration.ZERO);
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    sender.interrupt();
  }
}
