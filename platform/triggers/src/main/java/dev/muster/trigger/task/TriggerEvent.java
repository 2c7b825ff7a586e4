package dev.muster.trigger.task;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.topics.Topic;
import dev.muster.trigger.format.DecodedRecord;
import dev.muster.trigger.format.RecordFormats;
import dev.muster.trigger.format.RegistryFormat;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * A record, a firing or a webhook's call: what may become one task.
 *
 * @param id the same each time that this event is seen, and for no other event of the trigger
 * @param content whose value becomes the task's input
 * @param key the bytes that its result is written under
 * @param keySchemaId the header that names the schema of those bytes, if they have one
 * @param record where it lies, if it is a record
 * @param topicId the id of that record's topic, or empty
 */
@SuppressWarnings("ArrayRecordComponent") // Events are never compared.
public record TriggerEvent(
    String id,
    DecodedRecord content,
    byte @Nullable [] key,
    byte @Nullable [] keySchemaId,
    Map<String, String> headers,
    Instant timestamp,
    @Nullable Origin record,
    String topicId) {
  private static final int TOPIC_ID_LENGTH = 10;

  /** An event that is no record. */
  public static TriggerEvent of(
      String id, JsonNode value, Map<String, String> headers, Instant timestamp) {
    return new TriggerEvent(id, DecodedRecord.of(value), null, null, headers, timestamp, null, "");
  }

  /** The topic's id is part of the event's, so a topic that is made anew holds new events. */
  public static TriggerEvent of(
      ConsumerRecord<byte[], byte[]> record, String topicId, DecodedRecord content) {
    Map<String, String> headers = new HashMap<>();
    for (Header header : record.headers()) {
      headers.put(
          header.key(), header.value() == null ? "" : RecordFormats.textOrBase64(header.value()));
    }
    if (content.event().hasNonNull(Topic.TRACE_HEADER)) {
      headers.putIfAbsent(Topic.TRACE_HEADER, content.event().get(Topic.TRACE_HEADER).asText());
    }
    String topic = Hashes.sha256(topicId).substring(0, TOPIC_ID_LENGTH);
    return new TriggerEvent(
        topic + "." + record.partition() + "." + record.offset(),
        content,
        record.key(),
        RegistryFormat.headerOf(record.headers(), RegistryFormat.KEY_HEADER),
        headers,
        Instant.ofEpochMilli(record.timestamp()),
        new Origin(record.topic(), record.partition(), record.offset()),
        topicId);
  }

  /** What a trigger's expressions see under that name. */
  Object variable(String name) {
    return switch (name) {
      case "value" -> content.value();
      case "key" -> content.key();
      case "event" -> content.event();
      case "headers" -> headers;
      case "topic" -> record == null ? "" : record.getTopic();
      case "timestamp" -> timestamp;
      default -> throw new IllegalStateException("No expression can name " + name);
    };
  }
}
