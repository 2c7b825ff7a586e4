package dev.muster.infra.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.json.PlainJson;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Keeps the registry in the compacted topic {@code _schemas}, laid out as Confluent's is. */
final class SchemaTopic implements Subjects.Store, AutoCloseable {
  private static final TopicPartition PARTITION = new TopicPartition("_schemas", 0);

  private final String bootstrapServers;
  private final Producer<String, String> producer;

  SchemaTopic(String bootstrapServers) {
    this.bootstrapServers = bootstrapServers;
    // A write that is stored twice has the same key and value, so idempotence would add nothing.
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            bootstrapServers,
            "linger.ms",
            0,
            "enable.idempotence",
            false,
            "retry.backoff.ms",
            10);
    this.producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  /** Reads everything that was stored. The first start creates the topic. */
  Subjects load() {
    var subjects = new Subjects(this);
    if (create()) {
      return subjects;
    }
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", bootstrapServers, "fetch.max.wait.ms", 10, "retry.backoff.ms", 10);
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(PARTITION));
      consumer.seekToEnd(List.of(PARTITION));
      long end = consumer.position(PARTITION);
      consumer.seekToBeginning(List.of(PARTITION));
      while (consumer.position(PARTITION) < end) {
        consumer
            .poll(Duration.ofMillis(100))
            .forEach(record -> restore(subjects, PlainJson.parse(record.value())));
      }
    }
    return subjects;
  }

  @Override
  public void save(Version version) {
    write(
        key("SCHEMA")
            .put("subject", version.subject())
            .put("version", version.number())
            .put("magic", 1),
        version.toJson().put("deleted", false));
  }

  @Override
  public void save(String subject, Compatibility level) {
    String named = subject.equals(Subjects.GLOBAL) ? null : subject;
    write(
        key("CONFIG").put("subject", named).put("magic", 0),
        JsonNodeFactory.instance
            .objectNode()
            .put("subject", named)
            .put("compatibilityLevel", level.name()));
  }

  @Override
  public void close() {
    producer.close(Duration.ofSeconds(5));
  }

  private boolean create() {
    var topic =
        new NewTopic(PARTITION.topic(), 1, (short) 1).configs(Map.of("cleanup.policy", "compact"));
    try (var admin = Admin.create(Map.<String, Object>of("bootstrap.servers", bootstrapServers))) {
      admin.createTopics(List.of(topic)).all().toCompletionStage().toCompletableFuture().join();
      return true;
    } catch (CompletionException e) {
      if (e.getCause() instanceof TopicExistsException) {
        return false;
      }
      throw e;
    }
  }

  private static void restore(Subjects subjects, JsonNode value) {
    String subject = value.path("subject").asText(Subjects.GLOBAL);
    if (value.has("schema")) {
      Definition schema = Definition.fromJson(value);
      subjects.restore(
          new Version(subject, value.path("version").asInt(), value.path("id").asInt(), schema));
    } else {
      subjects.restore(subject, Compatibility.valueOf(value.path("compatibilityLevel").asText()));
    }
  }

  private static ObjectNode key(String type) {
    return JsonNodeFactory.instance.objectNode().put("keytype", type);
  }

  private void write(JsonNode key, JsonNode value) {
    try {
      producer
          .send(new ProducerRecord<>(PARTITION.topic(), key.toString(), value.toString()))
          .get();
    } catch (ExecutionException e) {
      throw new RegistryRefusal(
          RegistryRefusal.STORE_FAILED, "Kafka did not store the change: " + e.getCause());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new RegistryRefusal(
          RegistryRefusal.STORE_FAILED, "Interrupted while storing the change.");
    }
  }
}
