package dev.muster.scheduler.intake;

import dev.muster.scheduler.intake.Screening.Passed;
import dev.muster.scheduler.intake.Screening.Rejected;
import dev.muster.scheduler.intake.Screening.Verdict;
import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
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
      Function<ConsumerRecord<String, byte[]>, Verdict> screening) {
    String group = connection.namespace().qualify("intake-" + source);
    this.connection = connection;
    this.transactionalId = group + "-" + instanceId;
    this.screening = screening;
    this.commands = connection.producer();
    this.consumer =
        connection.consumer(
            Map.of(
                ConsumerConfig.GROUP_ID_CONFIG,
                group,
                ConsumerConfig.GROUP_INSTANCE_ID_CONFIG,
                instanceId));
    consumer.subscribe(List.of(connection.name(source)), this);
  }

  /** On a registry outage, passes on what came before it and rewinds to the record that waits. */
  void relayBatch() {
    ConsumerRecords<String, byte[]> batch =
        consumer.poll(uncommitted.isEmpty() ? IDLE_POLL : COMMIT_EVERY);
    List<Verdict> verdicts = new ArrayList<>(batch.count());
    Map<TopicPartition, OffsetAndMetadata> reached = new HashMap<>();
    RegistryUnavailableException outage = null;
    for (TopicPartition partition : batch.partitions()) {
      for (ConsumerRecord<String, byte[]> record : batch.records(partition)) {
        try {
          verdicts.add(screen(record));
        } catch (RegistryUnavailableException e) {
          outage = e;
          consumer.seek(partition, record.offset());
          break;
        }
        reached.put(partition, new OffsetAndMetadata(record.offset() + 1));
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
        case Passed passed ->
            writes.add(commands.send(connection.record(Topic.ADMISSION, null, passed.command())));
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
                  10_000));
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
