package dev.muster.scheduler.intake;

import static java.util.Objects.requireNonNull;

import dev.muster.kit.metrics.Incidents;
import dev.muster.scheduler.intake.Screening.Passed;
import dev.muster.scheduler.intake.Screening.Rejected;
import dev.muster.scheduler.intake.Screening.Verdict;
import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.GroupInput;
import dev.muster.schemas.topics.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.NoOffsetForPartitionException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/**
 * One set of Kafka clients that moves a topic's records on.
 *
 * <p>Commands go to admission outside any transaction. An open one would hide every later record
 * there, heartbeats included, and the scheduler takes a command that comes twice as a repeat.
 * Nothing does that for rejections, so they commit in one transaction with their offsets.
 */
final class Relay implements AutoCloseable, ConsumerRebalanceListener {
  private static final Duration IDLE_POLL = Duration.ofSeconds(2);
  private static final Duration COMMIT_EVERY = Duration.ofMillis(500);
  private static final Duration COMMIT_TIMEOUT = Duration.ofMinutes(1);
  private static final Duration LAST_COMMIT_TIMEOUT = Duration.ofSeconds(2);

  private final Connection connection;
  private final Topic<?> source;
  private final Incidents incidents;
  private final String transactionalId;
  private final Function<ConsumerRecord<String, byte[]>, Verdict> screening;
  private final Consumer<String, byte[]> consumer;
  private final Producer<String, byte[]> commands;
  private final Map<TopicPartition, OffsetAndMetadata> uncommitted = new HashMap<>();
  private @Nullable Producer<String, byte[]> rejections;
  private long committedAt = System.nanoTime();

  Relay(
      Connection connection,
      Topic<?> source,
      String instanceId,
      Function<ConsumerRecord<String, byte[]>, Verdict> screening,
      Incidents incidents) {
    String group = GroupInput.intakeGroup(connection.namespace(), source);
    this.connection = connection;
    this.source = source;
    this.incidents = incidents;
    this.transactionalId = group + "-" + instanceId;
    this.screening = screening;
    // The flush after each poll sends what waits, as one request.
    this.commands = connection.producer(Map.of(ProducerConfig.LINGER_MS_CONFIG, 100));
    this.consumer =
        connection.consumer(
            Map.of(
                ConsumerConfig.GROUP_ID_CONFIG,
                group,
                ConsumerConfig.GROUP_INSTANCE_ID_CONFIG,
                instanceId,
                ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
                "none",
                // Looking for lost offsets can mean reading all of admission between two polls.
                ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG,
                (int) Duration.ofHours(1).toMillis()));
    consumer.subscribe(List.of(connection.name(source)), this);
  }

  /** On a registry outage, passes on what came before it and rewinds to the record that waits. */
  void relayBatch() {
    ConsumerRecords<String, byte[]> batch = poll();
    List<Verdict> verdicts = new ArrayList<>(batch.count());
    Map<TopicPartition, OffsetAndMetadata> reached = new HashMap<>(batch.nextOffsets());
    RegistryUnavailableException outage = null;
    for (TopicPartition partition : batch.partitions()) {
      for (ConsumerRecord<String, byte[]> record : batch.records(partition)) {
        try {
          verdicts.add(screen(record));
        } catch (RegistryUnavailableException e) {
          outage = e;
          consumer.seek(partition, record.offset());
          reached.put(partition, new OffsetAndMetadata(record.offset()));
          break;
        }
      }
    }
    publish(verdicts, reached);
    if (outage != null) {
      throw outage;
    }
  }

  void wakeup() {
    consumer.wakeup();
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    commit(LAST_COMMIT_TIMEOUT);
  }

  @Override
  public void onPartitionsLost(Collection<TopicPartition> partitions) {
    uncommitted.clear();
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}

  @Override
  public void close() {
    try {
      commit(LAST_COMMIT_TIMEOUT);
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
      commands.close(Duration.ZERO);
      if (rejections != null) {
        rejections.close(Duration.ZERO);
      }
    }
  }

  private ConsumerRecords<String, byte[]> poll() {
    try {
      return consumer.poll(uncommitted.isEmpty() ? IDLE_POLL : COMMIT_EVERY);
    } catch (OffsetOutOfRangeException e) {
      e.offsetOutOfRangePartitions().forEach(this::leaveMissingOffset);
    } catch (NoOffsetForPartitionException e) {
      resume(e.partitions());
    }
    return ConsumerRecords.empty();
  }

  private void leaveMissingOffset(TopicPartition partition, long offset) {
    if (offset < startOf(partition)) {
      goOnFrom(partition, offset);
    } else {
      resume(Set.of(partition));
    }
  }

  /** The scheduler knows a repeat for a week only, and a topic may keep its records for longer. */
  private void resume(Set<TopicPartition> partitions) {
    try (var points = new ResumePoints(connection, source)) {
      points.find(partitions).forEach(this::goOnFrom);
    }
  }

  private void goOnFrom(TopicPartition partition, long unread) {
    long start = startOf(partition);
    if (start > unread) {
      incidents.reportLoss(partition.toString(), unread, start);
    }
    var position = new OffsetAndMetadata(Math.max(unread, start));
    consumer.seek(partition, position);
    uncommitted.put(partition, position);
  }

  private long startOf(TopicPartition partition) {
    return requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
  }

  private Verdict screen(ConsumerRecord<String, byte[]> record) {
    try {
      return screening.apply(record);
    } catch (RegistryUnavailableException e) {
      throw e;
    } catch (RuntimeException e) {
      // A record that trips the check would trip it again, and hold up all behind it.
      return Screening.reject(record, null, RefusalCode.INTERNAL, "it could not be checked: " + e);
    }
  }

  private void publish(List<Verdict> verdicts, Map<TopicPartition, OffsetAndMetadata> reached) {
    List<Future<?>> writes = new ArrayList<>();
    List<Rejected> rejected = new ArrayList<>();
    for (Verdict verdict : verdicts) {
      switch (verdict) {
        case Rejected rejection -> rejected.add(rejection);
        case Passed passed -> {
          var record = connection.record(Topic.ADMISSION, null, passed.command());
          passed.headers().forEach(record.headers()::add);
          writes.add(commands.send(record));
        }
      }
    }
    awaitAll(commands, writes);
    if (rejected.isEmpty()) {
      uncommitted.putAll(reached);
    } else {
      // Committed first, so that no older offset is left to overwrite the transaction's.
      commit(COMMIT_TIMEOUT);
      reject(rejected, reached);
    }
    if (System.nanoTime() - committedAt > COMMIT_EVERY.toNanos()) {
      commit(COMMIT_TIMEOUT);
    }
  }

  private void reject(List<Rejected> rejected, Map<TopicPartition, OffsetAndMetadata> reached) {
    if (rejections == null) {
      rejections =
          connection.producer(
              Map.of(
                  ProducerConfig.TRANSACTIONAL_ID_CONFIG,
                  transactionalId,
                  ProducerConfig.TRANSACTION_TIMEOUT_CONFIG,
                  Connection.TRANSACTION_TIMEOUT_MS));
      rejections.initTransactions();
    }
    rejections.beginTransaction();
    List<Future<?>> writes = new ArrayList<>();
    for (Rejected each : rejected) {
      writes.add(
          rejections.send(connection.record(Topic.REJECTIONS, each.key(), each.rejection())));
    }
    awaitAll(rejections, writes);
    rejections.sendOffsetsToTransaction(reached, consumer.groupMetadata());
    rejections.commitTransaction();
  }

  private static void awaitAll(Producer<?, ?> producer, List<Future<?>> writes) {
    producer.flush();
    try {
      for (Future<?> write : writes) {
        write.get();
      }
    } catch (ExecutionException e) {
      throw new KafkaException(e.getMessage(), e.getCause());
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    }
  }

  private void commit(Duration timeout) {
    committedAt = System.nanoTime();
    if (!uncommitted.isEmpty()) {
      Map<TopicPartition, OffsetAndMetadata> offsets = Map.copyOf(uncommitted);
      uncommitted.clear();
      consumer.commitSync(offsets, timeout);
    }
  }
}
