package dev.muster.trigger.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.topics.Topic;
import dev.muster.trigger.config.SinkConfig;
import dev.muster.trigger.format.RecordFormats;
import dev.muster.trigger.format.RegistryFormat;
import dev.muster.trigger.format.ResultEncoder;
import dev.muster.trigger.state.KafkaCalls;
import dev.muster.trigger.state.TriggerContext;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.config.TopicConfig;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Writes each result under its source's key. */
public final class TopicSink implements ResultSink {
  static final String TASK_HEADER = "muster-task-id";

  /** More than Kafka puts around a record and its batch. */
  private static final int FRAME_BYTES = 128;

  private static final int HEADER_FRAME_BYTES = 8;
  private static final Duration RULES_KEPT = Duration.ofSeconds(10);

  private final Admin admin;
  private final String topic;
  private final ResultEncoder encoder;
  private @Nullable Rules rules;

  /** A record that the broker refused would abort the results around it, so none is sent. */
  private record Rules(int mostBytes, boolean needsKey, long readAt) {}

  public TopicSink(TriggerContext context, SinkConfig.ToTopic sink, boolean wholeReports) {
    this.admin = context.admin();
    this.topic = sink.topic();
    this.encoder =
        RecordFormats.encoder(topic, sink.format(), wholeReports, context.connection().registry());
  }

  @Override
  public boolean offer(
      TriggerResult result, JsonNode value, List<ProducerRecord<byte[], byte[]>> writes) {
    Headers headers = new RecordHeaders();
    headers.add(TASK_HEADER, result.report().getTaskId().getBytes(UTF_8));
    String traceparent = result.trigger().getTraceparent();
    if (traceparent != null) {
      headers.add(Topic.TRACE_HEADER, traceparent.getBytes(UTF_8));
    }
    ByteBuffer keySchemaId = result.trigger().getKeySchemaId();
    if (keySchemaId != null) {
      headers.add(RegistryFormat.KEY_HEADER, Utils.toArray(keySchemaId));
    }
    byte[] key = Utils.toNullableArray(result.trigger().getKey());
    byte[] bytes = value.isNull() ? null : encoder.encode(value);
    int size = FRAME_BYTES + length(key) + length(bytes);
    for (Header header : headers) {
      size += HEADER_FRAME_BYTES + header.key().length() + length(header.value());
    }
    Rules allowed = rules();
    if (size > allowed.mostBytes()) {
      throw new InvalidInputException(
          "the result takes %d bytes, and the limit for %s is %d"
              .formatted(size, topic, allowed.mostBytes()));
    }
    if (key == null && allowed.needsKey()) {
      throw new InvalidInputException("the result has no key, and " + topic + " is compacted");
    }
    writes.add(new ProducerRecord<>(topic, null, key, bytes, headers));
    return true;
  }

  private Rules rules() {
    if (rules == null || System.nanoTime() - rules.readAt() > RULES_KEPT.toNanos()) {
      var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
      Config config;
      try {
        config =
            requireNonNull(
                KafkaCalls.await(admin.describeConfigs(List.of(resource)).all()).get(resource));
      } catch (UnknownTopicOrPartitionException e) {
        throw new KafkaException("the topic " + topic + " does not exist", e);
      }
      int most = Integer.parseInt(config.get(TopicConfig.MAX_MESSAGE_BYTES_CONFIG).value());
      boolean compacted = config.get(TopicConfig.CLEANUP_POLICY_CONFIG).value().contains("compact");
      rules = new Rules(Math.min(most, Limits.RECORD_BYTES), compacted, System.nanoTime());
    }
    return rules;
  }

  private static int length(byte @Nullable [] bytes) {
    return bytes == null ? 0 : bytes.length;
  }
}
