package dev.muster.index.feed;

import dev.muster.schemas.topics.Connection;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.apache.lucene.util.IOConsumer;

/** Reads one topic up to given offsets, and holds back the records that lie beyond them. */
final class LogReader implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(500);

  private final Consumer<String, byte[]> consumer;
  private final BooleanSupplier closing;
  private final Map<TopicPartition, Deque<ConsumerRecord<String, byte[]>>> fetched =
      new HashMap<>();

  LogReader(Connection connection, Map<TopicPartition, Long> from, BooleanSupplier closing) {
    this.consumer = connection.consumer(Map.of(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, 10_000));
    this.closing = closing;
    consumer.assign(from.keySet());
    from.forEach(this::seek);
  }

  void seek(TopicPartition partition, long offset) {
    fetched.put(partition, new ArrayDeque<>());
    consumer.seek(partition, offset);
  }

  /** Throws {@link CancellationException} if the service closes meanwhile. */
  void readTo(Map<TopicPartition, Long> ends, IOConsumer<ConsumerRecord<String, byte[]>> handler)
      throws IOException {
    while (true) {
      boolean done = true;
      for (var each : fetched.entrySet()) {
        long end = ends.getOrDefault(each.getKey(), 0L);
        var records = each.getValue();
        while (!records.isEmpty() && records.getFirst().offset() < end) {
          handler.accept(records.removeFirst());
        }
        done &= position(each.getKey()) >= end;
      }
      if (done) {
        return;
      }
      if (closing.getAsBoolean()) {
        throw new CancellationException();
      }
      fetch(POLL);
    }
  }

  /**
   * Waits until records come, {@link #wakeup} is called or the time is up. Passes over those that
   * are {@code idle}, and returns whether another is there to be read.
   */
  boolean await(Duration timeout, Predicate<ConsumerRecord<String, byte[]>> idle) {
    if (fetched.values().stream().allMatch(Deque::isEmpty)) {
      fetch(timeout);
    }
    for (var records : fetched.values()) {
      while (!records.isEmpty() && idle.test(records.getFirst())) {
        records.removeFirst();
      }
    }
    return !fetched.values().stream().allMatch(Deque::isEmpty);
  }

  /** Any thread may call this. */
  void wakeup() {
    consumer.wakeup();
  }

  /** The offset from which a new reader would go on. */
  long position(TopicPartition partition) {
    var records = fetched.get(partition);
    while (records == null || records.isEmpty()) {
      try {
        return consumer.position(partition);
      } catch (WakeupException meantForAwait) {
        // The thread is at work already.
      }
    }
    return records.getFirst().offset();
  }

  Map<TopicPartition, Long> positions() {
    Map<TopicPartition, Long> positions = new HashMap<>();
    fetched.keySet().forEach(partition -> positions.put(partition, position(partition)));
    return positions;
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  private void fetch(Duration timeout) {
    try {
      var records = consumer.poll(timeout);
      fetched.forEach((partition, held) -> held.addAll(records.records(partition)));
    } catch (WakeupException asked) {
      // The caller looks at what is wanted of it.
    }
  }
}
