package dev.muster.kit.streams;

import static org.apache.kafka.streams.StreamsConfig.consumerPrefix;
import static org.apache.kafka.streams.StreamsConfig.mainConsumerPrefix;
import static org.apache.kafka.streams.StreamsConfig.producerPrefix;
import static org.apache.kafka.streams.StreamsConfig.restoreConsumerPrefix;

import dev.muster.kit.ServiceSettings;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.topics.Connection;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.LogAndFailProcessingExceptionHandler;
import org.apache.kafka.streams.processor.FailOnInvalidTimestamp;

/** The settings of every service's Kafka Streams. */
final class StreamsSettings {
  /** What exactly-once results and reads of committed state rest on. */
  private static final Map<String, String> FIXED =
      Map.of(
          StreamsConfig.PROCESSING_GUARANTEE_CONFIG,
          StreamsConfig.EXACTLY_ONCE_V2,
          StreamsConfig.TRANSACTIONAL_STATE_STORES_CONFIG,
          "true",
          StreamsConfig.DEFAULT_INTERACTIVE_QUERY_ISOLATION_LEVEL_CONFIG,
          "READ_COMMITTED",
          StreamsConfig.DEFAULT_TIMESTAMP_EXTRACTOR_CLASS_CONFIG,
          FailOnInvalidTimestamp.class.getName(),
          StreamsConfig.PROCESSING_EXCEPTION_HANDLER_CLASS_CONFIG,
          LogAndFailProcessingExceptionHandler.class.getName(),
          mainConsumerPrefix(ConsumerConfig.ISOLATION_LEVEL_CONFIG),
          "read_committed",
          restoreConsumerPrefix(ConsumerConfig.ISOLATION_LEVEL_CONFIG),
          "read_committed",
          mainConsumerPrefix(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG),
          "earliest");

  /** What the input's consumer and the producer must have, whatever Streams gives them. */
  record Overrides(Map<String, Object> consumer, Map<String, Object> producer) {}

  private StreamsSettings() {}

  static Map<String, Object> of(String name, Connection connection, ServiceSettings service) {
    Map<String, Object> settings = new HashMap<>();
    // Only routine commands, and a standby's copy, are left to this interval; see LazyCommit.
    settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, LazyCommit.LONGEST_MS);
    if (service.isAlone()) {
      settings.put(StreamsConfig.COMMIT_INTERVAL_MS_CONFIG, LazyCommit.ROUTINE_MS);
      // Streams allows no less, though routine commands open no transaction; see overrides.
      settings.put(
          producerPrefix(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG), (int) LazyCommit.ROUTINE_MS);
    }
    // Records end a poll at once. Without any, it ends in time for the clock; see PollWait.
    settings.put(StreamsConfig.POLL_MS_CONFIG, 250);
    settings.put(StreamsConfig.NUM_STANDBY_REPLICAS_CONFIG, service.standbys());
    settings.put(StreamsConfig.ROCKSDB_CONFIG_SETTER_CLASS_CONFIG, RocksTuning.class);
    // The commit sends what waits.
    settings.put(ProducerConfig.LINGER_MS_CONFIG, LazyCommit.LONGEST_MS);
    settings.put(ProducerConfig.BATCH_SIZE_CONFIG, 256 * 1024);
    settings.put(ProducerConfig.MAX_REQUEST_SIZE_CONFIG, Limits.RECORD_BYTES);
    // The next transaction may find the last one still completing; 100 ms would be most of a hop.
    settings.put(producerPrefix(ProducerConfig.RETRY_BACKOFF_MS_CONFIG), 2);
    // A request sent behind such a refused one is refused too, and logged as an error.
    settings.put(producerPrefix(ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION), 1);
    // The least that brokers allow by default. A standby takes over after this and a rebalance.
    settings.put(ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG, 6_000);
    settings.put(ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG, 1_000);
    settings.putAll(connection.clientSettings());
    settings.putAll(service.streamsOverrides());
    FIXED.forEach(
        (key, needed) -> {
          Object given = settings.put(key, needed);
          if (given != null && !needed.equalsIgnoreCase(given.toString())) {
            throw new InvalidInputException("the setting " + key + " must stay " + needed);
          }
        });
    addInterceptor(settings);
    settings.put(StreamsConfig.APPLICATION_ID_CONFIG, connection.namespace().qualify(name));
    settings.put(StreamsConfig.STATE_DIR_CONFIG, service.stateDir().toString());
    // A static member that restarts takes its own place back, without waiting out its session.
    settings.put(mainConsumerPrefix(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG), service.instanceId());
    if (!service.isAlone()) {
      URI url = URI.create(service.advertisedUrl());
      int port = url.getPort() >= 0 ? url.getPort() : "https".equals(url.getScheme()) ? 443 : 80;
      settings.put(StreamsConfig.APPLICATION_SERVER_CONFIG, url.getHost() + ":" + port);
    }
    return settings;
  }

  static Overrides overrides(StreamsConfig config, ServiceSettings service) {
    // Streams names a static member after its thread, so one that replaces a failed thread would be
    // a second member beside one that never leaves. Under the same name it takes that one's place.
    boolean hasOneThread = config.getInt(StreamsConfig.NUM_STREAM_THREADS_CONFIG) == 1;
    return new Overrides(
        hasOneThread
            ? Map.of(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG, service.instanceId() + "-1")
            : Map.of(),
        service.isAlone()
            ? Map.of(ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, Connection.TRANSACTION_TIMEOUT_MS)
            : Map.of());
  }

  /** Timers and commits rest on {@link BatchEnds}. It comes last, to see what the others leave. */
  private static void addInterceptor(Map<String, Object> settings) {
    String key = ConsumerConfig.INTERCEPTOR_CLASSES_CONFIG;
    String given =
        settings
            .getOrDefault(mainConsumerPrefix(key), settings.getOrDefault(consumerPrefix(key), ""))
            .toString();
    settings.put(
        mainConsumerPrefix(key), (given.isBlank() ? "" : given + ",") + BatchEnds.class.getName());
  }
}
