package dev.muster.trigger.format;

import com.fasterxml.jackson.databind.JsonNode;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Reads the value of a record that has one. */
public interface RecordDecoder {
  /**
   * Throws {@link InvalidInputException} for a record that can never be read, and {@link
   * RegistryUnavailableException} for one that has to wait.
   */
  JsonNode decode(ConsumerRecord<byte[], byte[]> record);
}
