package dev.muster.trigger.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.trigger.TriggerPause;
import dev.muster.schemas.trigger.TriggerProgress;
import dev.muster.schemas.trigger.TriggerState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/** A copy of the topic {@code trigger-state} that follows it. Safe for many threads. */
public final class TriggerStates implements AutoCloseable {
  private static final Duration POLL = Duration.ofSeconds(10);
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final Connection connection;
  private final Admin admin;
  private final NavigableMap<String, Object> rows = new ConcurrentSkipListMap<>();
  private final RetryLoop loop;
  private volatile @Nullable Consumer<String, byte[]> consumer;
  private long position;

  public TriggerStates(Connection connection, Admin admin) {
    this.connection = connection;
    this.admin = admin;
    this.loop = new RetryLoop("trigger-state", Follower::new);
  }

  /** A row is known by its trigger, its type, and whatever else sets it apart. */
  public static String key(String trigger, Class<?> type, Object... parts) {
    var key = new StringBuilder(trigger).append('/').append(type.getSimpleName());
    for (Object part : parts) {
      key.append('/').append(part);
    }
    return key.toString();
  }

  public <T extends SpecificRecord> Optional<T> get(
      String trigger, Class<T> type, Object... parts) {
    return Optional.ofNullable(type.cast(rows.get(key(trigger, type, parts))));
  }

  /** A trigger's rows of a type that it has many of, by their keys. */
  public <T extends SpecificRecord> Map<String, T> all(String trigger, Class<T> type) {
    String prefix = key(trigger, type, "");
    return Maps.transformValues(
        rows.subMap(prefix, prefix + Character.MAX_VALUE), row -> requireNonNull(type.cast(row)));
  }

  /** The record that removes the row with this key. */
  public ProducerRecord<byte[], byte[]> removal(String key) {
    return new ProducerRecord<>(connection.name(Topic.TRIGGER_STATE), key.getBytes(UTF_8), null);
  }

  /** The record that stores a row, for a transaction or any producer of bytes. */
  public ProducerRecord<byte[], byte[]> record(
      String trigger, SpecificRecord row, Object... parts) {
    return new ProducerRecord<>(
        connection.name(Topic.TRIGGER_STATE),
        key(trigger, row.getClass(), parts).getBytes(UTF_8),
        connection.serde(Topic.TRIGGER_STATE).encode(new TriggerState(row)));
  }

  /** Stores a row that seldom changes, and returns once {@link #get} has it. */
  public void put(String trigger, SpecificRecord row, Object... parts) {
    try (var producer = connection.byteProducer(Map.of())) {
      KafkaCalls.await(producer.send(record(trigger, row, parts)));
    }
    catchUp();
  }

  public boolean isPaused(String trigger) {
    return get(trigger, TriggerPause.class).map(TriggerPause::getPaused).orElse(false);
  }

  public TriggerProgress awaitProgress(String trigger) {
    require(() -> get(trigger, TriggerProgress.class).isPresent(), "nothing follows the results");
    return get(trigger, TriggerProgress.class).orElseThrow();
  }

  /** Returns once all that was written before the call has been read, or aborted. */
  public void catchUp() {
    long end = KafkaCalls.endOf(admin, connection.name(Topic.TRIGGER_STATE));
    require(() -> position >= end, "the triggers' state cannot be read");
  }

  /** Waits at most so long for a condition on the rows, and says whether it holds. */
  public synchronized boolean await(BooleanSupplier condition, Duration patience) {
    long deadline = System.nanoTime() + patience.toNanos();
    while (!condition.getAsBoolean()) {
      long left = deadline - System.nanoTime();
      if (left <= 0) {
        return false;
      }
      try {
        TimeUnit.NANOSECONDS.timedWait(this, left);
      } catch (InterruptedException e) {
        throw new InterruptException(e);
      }
    }
    return true;
  }

  @Override
  public void close() {
    loop.beginClosing();
    Optional.ofNullable(consumer).ifPresent(Consumer::wakeup);
    loop.close();
  }

  private void require(BooleanSupplier condition, String otherwise) {
    if (!await(condition, PATIENCE)) {
      throw new KafkaException(otherwise + loop.problem().map(why -> ": " + why).orElse(" yet"));
    }
  }

  private synchronized long position() {
    return position;
  }

  private synchronized void advance(long next) {
    position = next;
    notifyAll();
  }

  private final class Follower implements RetryLoop.Work {
    private final TopicPartition partition =
        new TopicPartition(connection.name(Topic.TRIGGER_STATE), 0);
    private final Consumer<String, byte[]> reader = connection.consumer();

    Follower() {
      reader.assign(List.of(partition));
      reader.seek(partition, position());
      consumer = reader;
    }

    @Override
    public void step() {
      // A poll also returns when it has passed only a transaction's marker.
      for (ConsumerRecord<String, byte[]> record : reader.poll(POLL)) {
        if (record.value() == null) {
          rows.remove(record.key());
        } else {
          rows.put(record.key(), connection.decode(Topic.TRIGGER_STATE, record).getBody());
        }
      }
      advance(reader.position(partition));
    }

    @Override
    public void close() {
      reader.close(CloseOptions.timeout(Duration.ZERO));
    }
  }
}
