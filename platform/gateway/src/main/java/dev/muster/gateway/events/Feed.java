package dev.muster.gateway.events;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Picks the records that one client asked for, and says what it is shown of each. */
interface Feed {
  Optional<Item> select(ConsumerRecord<String, byte[]> record);

  /** An event's name and data. */
  record Item(String type, JsonNode data) {}
}
