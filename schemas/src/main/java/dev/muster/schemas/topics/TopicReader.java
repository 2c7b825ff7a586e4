package dev.muster.schemas.topics;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Reads the committed records of whole topics, outside any consumer group. It starts at their end
 * as of its construction. Only {@link #wakeup} may be called from another thread.
 */
public final class TopicReader implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  private final Consumer<String, byte[]> consumer;
  private final List<TopicPartition> partitions = new ArrayList<>();
  private final Map<TopicPartition, Long> ends = new HashMap<>();

  public TopicReader(Connection connection, Topic<?>... topics) {
    this(connection.consumer(), Stream.of(topics).map(connection::name).toList());
  }

  /** Reads a user's topic. Its keys need not be text, so take them from {@link #keyBytes}. */
  public TopicReader(Connection connection, String topic) {
    this(
        connection.consumer(
            Map.of(), (name, key) -> key == null ? null : new String(key, ISO_8859_1)),
        List.of(topic));
  }

  private TopicReader(Consumer<String, byte[]> consumer, List<String> topics) {
    this.consumer = consumer;
    try {
      topics.forEach(topic -> partitions.addAll(partitionsOf(topic)));
      consumer.assign(partitions);
      ends.putAll(consumer.endOffsets(partitions, PATIENCE));
      ends.forEach(consumer::seek);
    } catch (RuntimeException e) {
      consumer.close();
      throw e instanceof TimeoutException ? new KafkaException("Kafka does not answer", e) : e;
    }
  }

  public static byte @Nullable [] keyBytes(ConsumerRecord<String, byte[]> ofUserTopic) {
    return ofUserTopic.key() == null ? null : ofUserTopic.key().getBytes(ISO_8859_1);
  }

  /** Leaves out every partition but the one to which a producer sends {@code key}. */
  public void keepPartitionOf(String key) {
    int hash = Utils.toPositive(Utils.murmur2(key.getBytes(UTF_8)));
    int wanted = hash % partitions.size();
    partitions.removeIf(each -> each.partition() != wanted);
    consumer.assign(partitions);
  }

  /** Moves each partition to {@code offset}, or to the nearest offset that it has. */
  public void seek(long offset) {
    consumer
        .beginningOffsets(partitions, PATIENCE)
        .forEach(
            (partition, first) ->
                consumer.seek(partition, Math.max(first, Math.min(offset, endOf(partition)))));
  }

  /** Moves each partition to its first record at or after {@code time}. */
  public void seek(Instant time) {
    long millis = Math.max(0, time.toEpochMilli());
    var found =
        consumer.offsetsForTimes(
            partitions.stream().collect(Collectors.toMap(each -> each, each -> millis)), PATIENCE);
    for (TopicPartition partition : partitions) {
      var first = found.get(partition);
      consumer.seek(partition, first == null ? endOf(partition) : first.offset());
    }
  }

  /** Waits at most {@code timeout} for records. */
  public ConsumerRecords<String, byte[]> poll(Duration timeout) {
    return consumer.poll(timeout);
  }

  /** Whether every record that was there at construction has been read. */
  public boolean isCaughtUp() {
    return partitions.stream().allMatch(each -> consumer.position(each) >= endOf(each));
  }

  /** The offset that the first partition is read from next: all there is to a topic with one. */
  public long position() {
    return consumer.position(partitions.getFirst());
  }

  /** Makes a waiting {@link #poll} throw Kafka's {@code WakeupException}. */
  public void wakeup() {
    consumer.wakeup();
  }

  @Override
  public void close() {
    // Nothing is owed to a group, and a polite close waits out the fetch that is under way.
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  private long endOf(TopicPartition partition) {
    return ends.getOrDefault(partition, 0L);
  }

  private List<TopicPartition> partitionsOf(String topic) {
    var found = consumer.partitionsFor(topic, PATIENCE);
    if (found.isEmpty()) {
      throw new KafkaException("The topic " + topic + " does not exist; is the namespace right?");
    }
    return found.stream().map(each -> new TopicPartition(topic, each.partition())).toList();
  }
}
