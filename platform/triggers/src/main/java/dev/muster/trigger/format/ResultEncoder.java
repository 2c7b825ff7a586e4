package dev.muster.trigger.format;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.task.Report;
import org.apache.kafka.common.header.Headers;

/** Writes the value of a result's record. */
public interface ResultEncoder {
  /**
   * May add headers. Throws {@link InvalidInputException} for a value that can never be written;
   * after any other exception it is asked again.
   */
  byte[] encode(JsonNode value, Report report, Headers headers);
}
