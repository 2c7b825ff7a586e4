package dev.muster.schemas.topics;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.wire.AvroSerde;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.jspecify.annotations.Nullable;

/**
 * How to reach one installation. It holds nothing open: whoever asks it for a Kafka client closes
 * that client. Clients carry bytes, so one serves every topic and no bad record can block a poll.
 */
public final class Connection {
  /** The transaction of a writer that died hides later records for this long. */
  public static final int TRANSACTION_TIMEOUT_MS = 10_000;

  /** Settings that the guarantees rest on. */
  private static final Map<String, String> FIXED =
      Map.of(
          ProducerConfig.ACKS_CONFIG, "all",
          ProducerConfig.ENABLE_IDEMPOTENCE_CONFIG, "true",
          ConsumerConfig.ISOLATION_LEVEL_CONFIG, "read_committed",
          ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, "false");

  private final Namespace namespace;
  private final Map<String, String> kafka;
  private final RegistryClient registry;
  private final Map<Topic<?>, AvroSerde<?>> serdes = new ConcurrentHashMap<>();

  /** Takes any settings of Kafka's own clients; {@code bootstrap.servers} is the one needed. */
  public Connection(Namespace namespace, Map<String, String> kafka, RegistryClient registry) {
    FIXED.forEach(
        (key, needed) -> {
          if (!kafka.getOrDefault(key, needed).strip().equalsIgnoreCase(needed)) {
            throw new InvalidInputException("the Kafka setting " + key + " must stay " + needed);
          }
        });
    this.namespace = namespace;
    this.kafka = Map.copyOf(kafka);
    this.registry = registry;
  }

  public Namespace namespace() {
    return namespace;
  }

  public RegistryClient registry() {
    return registry;
  }

  public String bootstrapServers() {
    return kafka.getOrDefault(CommonClientConfigs.BOOTSTRAP_SERVERS_CONFIG, "");
  }

  public String name(Topic<?> topic) {
    return namespace.topic(topic);
  }

  @SuppressWarnings("unchecked")
  public <V extends SpecificRecord> AvroSerde<V> serde(Topic<V> topic) {
    return (AvroSerde<V>)
        serdes.computeIfAbsent(
            topic, unused -> new AvroSerde<>(topic.type(), namespace.subject(topic), registry));
  }

  public <V extends SpecificRecord> ProducerRecord<String, byte[]> record(
      Topic<V> topic, @Nullable String key, V value) {
    return new ProducerRecord<>(name(topic), key, serde(topic).encode(value));
  }

  public <V extends SpecificRecord> V decode(Topic<V> topic, ConsumerRecord<?, byte[]> record) {
    return serde(topic).decode(record.value(), record.headers());
  }

  /** The user's settings, over those that suit every kind of client. */
  public Map<String, Object> clientSettings() {
    Map<String, Object> settings = new HashMap<>();
    // Otherwise each client offers its metrics to the broker, at the cost of a round trip.
    settings.put(CommonClientConfigs.ENABLE_METRICS_PUSH_CONFIG, "false");
    settings.putAll(kafka);
    return settings;
  }

  public Admin admin() {
    return Admin.create(clientSettings());
  }

  public Producer<String, byte[]> producer() {
    return producer(Map.of());
  }

  public Producer<String, byte[]> producer(Map<String, ?> overrides) {
    return producer(overrides, new StringSerializer());
  }

  /** For users' topics, whose keys need not be text. */
  public Producer<byte[], byte[]> byteProducer(Map<String, ?> overrides) {
    return producer(overrides, new ByteArraySerializer());
  }

  private <K> Producer<K, byte[]> producer(Map<String, ?> overrides, Serializer<K> keys) {
    Map<String, Object> settings = clientSettings();
    // A lone record leaves at once, and those that come meanwhile share the next request.
    settings.putIfAbsent(ProducerConfig.LINGER_MS_CONFIG, 0);
    settings.putIfAbsent(ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION, 1);
    settings.putIfAbsent(ProducerConfig.BATCH_SIZE_CONFIG, 128 * 1024);
    settings.putIfAbsent(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, Limits.RECORD_BYTES);
    settings.putAll(overrides);
    return new KafkaProducer<>(settings, keys, new ByteArraySerializer());
  }

  /** A consumer of committed records, in no group: assign it partitions. */
  public Consumer<String, byte[]> consumer() {
    return consumer(Map.of());
  }

  public Consumer<String, byte[]> consumer(Map<String, ?> overrides) {
    return consumer(overrides, new StringDeserializer());
  }

  public Consumer<byte[], byte[]> byteConsumer(Map<String, ?> overrides) {
    return consumer(overrides, new ByteArrayDeserializer());
  }

  <K> Consumer<K, byte[]> consumer(Map<String, ?> overrides, Deserializer<K> keys) {
    Map<String, Object> settings = clientSettings();
    settings.remove(ConsumerConfig.GROUP_ID_CONFIG);
    // The least that brokers allow by default, so that another member soon takes over.
    settings.putIfAbsent(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, 6_000);
    settings.putIfAbsent(ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG, 1_000);
    settings.putAll(FIXED);
    settings.put(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, false);
    settings.put(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "earliest");
    settings.putAll(overrides);
    return new KafkaConsumer<>(settings, keys, new ByteArrayDeserializer());
  }
}
