package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.topics.Connection;
import dev.muster.trigger.state.KafkaCalls;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Makes, writes and reads topics of a user's own, as any Kafka client would. */
final class UserTopics implements AutoCloseable {
  final Admin admin;
  private final Connection connection;
  private final Producer<byte[], byte[]> producer;

  UserTopics(Connection connection) {
    this.connection = connection;
    this.admin = connection.admin();
    this.producer =
        connection.byteProducer(
            Map.of(ProducerConfig.DELIVERY_TIMEOUT_MS_CONFIG, Integer.MAX_VALUE));
  }

  void create(String topic, int partitions, Map<String, String> settings) {
    int replicas = KafkaCalls.await(admin.describeCluster().nodes()).size();
    var wanted = new NewTopic(topic, partitions, (short) replicas).configs(settings);
    KafkaCalls.await(admin.createTopics(List.of(wanted)).all());
  }

  static ProducerRecord<byte[], byte[]> record(String topic, String key, Object value) {
    return new ProducerRecord<>(
        topic,
        key == null ? null : key.getBytes(UTF_8),
        value == null ? null : value.toString().getBytes(UTF_8));
  }

  /** Writes the numbers of a range, each under the key of its remainder. */
  void writeNumbers(String topic, int from, int to, int keys) {
    write(IntStream.range(from, to).mapToObj(n -> record(topic, "k" + n % keys, n)));
  }

  void write(String topic, String key, Object value) {
    write(Stream.of(record(topic, key, value)));
  }

  void write(Stream<ProducerRecord<byte[], byte[]>> records) {
    var failure = new AtomicReference<Exception>();
    records.forEach(record -> producer.send(record, (place, e) -> failure.compareAndSet(null, e)));
    producer.flush();
    assertThat(failure.get()).isNull();
  }

  /** Every committed record so far. */
  List<ConsumerRecord<byte[], byte[]>> read(String topic) {
    List<ConsumerRecord<byte[], byte[]>> records = new ArrayList<>();
    var consumer = connection.byteConsumer(Map.of());
    try {
      var partitions =
          consumer.partitionsFor(topic).stream()
              .map(each -> new TopicPartition(topic, each.partition()))
              .toList();
      consumer.assign(partitions);
      var ends = consumer.endOffsets(partitions);
      partitions.forEach(each -> consumer.seek(each, 0));
      while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
        consumer.poll(Duration.ofMillis(100)).forEach(records::add);
      }
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
    return records;
  }

  List<ConsumerRecord<byte[], byte[]>> await(String topic, int count) {
    Patience.until(topic + " has " + count + " records", () -> read(topic).size() >= count);
    return read(topic);
  }

  static String text(byte[] bytes) {
    return bytes == null ? null : new String(bytes, UTF_8);
  }

  /** Each key's values, in order. */
  static Map<String, List<String>> byKey(List<ConsumerRecord<byte[], byte[]>> records) {
    Map<String, List<String>> values = new TreeMap<>();
    records.forEach(
        each ->
            values
                .computeIfAbsent(String.valueOf(text(each.key())), key -> new ArrayList<>())
                .add(text(each.value())));
    return values;
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
    admin.close(Duration.ZERO);
  }
}
