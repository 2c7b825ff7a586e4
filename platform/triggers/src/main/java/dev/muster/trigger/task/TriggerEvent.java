package dev.muster.trigger.task;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.common.Hashes;
import dev.muster.trigger.format.RecordFormats;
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
 * @param value becomes the task's input
 * @param key the bytes that its result is written under
 * @param record where it lies, if it is a record
 * @param topicId the id of that record's topic, or empty
 */
@SuppressWarnings("ArrayRecordComponent") // Events are never compared.
public record TriggerEvent(
    String id,
    JsonNode value,
    byte @Nullable [] key,
    Map<String, String> headers,
    Instant timestamp,
    @Nullable Origin record,
    String topicId) {
  private static final int TOPIC_ID_LENGTH = 10;

  /** An event that is no record. */
  public static TriggerEvent of(
      String id, JsonNode value, Map<String, String> headers, Instant timestamp) {
    return new TriggerEvent(id, value, null, headers, timestamp, null, "");
  }

  /** The topic's id is part of the event's, so a topic that is made anew holds new events. */
  public static TriggerEvent of(
      ConsumerRecord<byte[], byte[]> record, String topicId, JsonNode value) {
    Map<String, String> headers = new HashMap<>();
    for (Header header : record.headers()) {
      headers.put(
          header.key(), header.value() == null ? "" : RecordFormats.textOrBase64(header.value()));
    }
    String topic = Hashes.sha256(topicId).substring(0, TOPIC_ID_LENGTH);
    return new TriggerEvent(
        topic + "." + record.partition() + "." + record.offset(),
        value,
        record.key(),
        headers,
        Instant.ofEpochMilli(record.timestamp()),
        new Origin(record.topic(), record.partition(), record.offset()),
        topicId);
  }

  /** What a trigger's expressions see under that name. */
  Object variable(String name) {
    return switch (name) {
      case "value" -> value;
      case "key" -> key == null ? NullNode.getInstance() : RecordFormats.textOrBase64(key);
      case "headers" -> headers;
      case "topic" -> record == null ? "" : record.getTopic();
      case "timestamp" -> timestamp;
      default -> throw new IllegalStateException("No expression can name " + name);
    };
  }
}
