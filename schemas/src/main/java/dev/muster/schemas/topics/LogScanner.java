package dev.muster.schemas.topics;

import static java.util.stream.Collectors.toMap;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Looks through the committed records of any topic, or those that a group has yet to read. */
public final class LogScanner implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final String STORE_OF_EACH = ".scheduler-state-changelog";

  private final Admin admin;
  private final Consumer<byte[], byte[]> consumer;

  public LogScanner(Connection connection) {
    admin = connection.admin();
    // A fetch that waits at the end of one partition would hold up that of the next.
    consumer = connection.byteConsumer(Map.of("fetch.max.wait.ms", 10));
  }

  public Admin admin() {
    return admin;
  }

  /** Every namespace whose topics this client may see. */
  public List<Namespace> namespaces() {
    return TopicSetup.await(admin.listTopics().names(), "list the topics").stream()
        .filter(name -> name.endsWith(STORE_OF_EACH))
        .map(name -> new Namespace(name.substring(0, name.indexOf('.'))))
        .toList();
  }

  /** The offset that a group reads next, for the partitions that it has committed. */
  public Map<TopicPartition, Long> positions(String group) {
    var offsets = admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata();
    Map<TopicPartition, Long> positions = new HashMap<>();
    TopicSetup.await(offsets, "read the offsets of " + group)
        .forEach((partition, at) -> positions.put(partition, at == null ? 0 : at.offset()));
    return positions;
  }

  /**
   * Shows the records of each partition for as long as the visitor answers true, until it has
   * caught up with the writers. It waits for the transactions that are open now.
   *
   * @param from a partition that this lacks is read from its start
   */
  public void scan(
      String topic,
      Map<TopicPartition, Long> from,
      Predicate<ConsumerRecord<byte[], byte[]>> visitor) {
    Map<TopicPartition, OffsetSpec> latest =
        consumer.partitionsFor(topic).stream()
            .collect(
                toMap(p -> new TopicPartition(topic, p.partition()), p -> OffsetSpec.latest()));
    if (latest.isEmpty()) {
      throw new KafkaException("The topic " + topic + " does not exist");
    }
    TopicSetup.await(admin.listOffsets(latest).all(), "find the end of " + topic)
        .forEach(
            (partition, end) ->
                scan(consumer, partition, from.getOrDefault(partition, 0L), end.offset(), visitor));
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  /**
   * Reads on past {@code end} until nothing is left, because compaction may meanwhile remove a
   * record before it in favour of one after it.
   */
  static void scan(
      Consumer<byte[], byte[]> consumer,
      TopicPartition partition,
      long from,
      long end,
      Predicate<ConsumerRecord<byte[], byte[]>> visitor) {
    consumer.assign(List.of(partition));
    consumer.seek(partition, from);
    long movedAt = System.nanoTime();
    long position = from;
    for (boolean caughtUp = from >= end; !caughtUp; ) {
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
        if (!visitor.test(record)) {
          return;
        }
      }
      if (consumer.position(partition) != position) {
        position = consumer.position(partition);
        movedAt = System.nanoTime();
      } else if (System.nanoTime() - movedAt > PATIENCE.toNanos()) {
        throw new KafkaException("Kafka stopped answering while " + partition + " was read");
      }
      caughtUp = position >= end && consumer.currentLag(partition).orElse(1) <= 0;
    }
  }
}
