package dev.muster.trigger.format;

import com.fasterxml.jackson.databind.JsonNode;

/** Writes the value of a result's record. */
public interface ResultEncoder {
  /**
   * Throws {@link InvalidInputException} for a value that can never be written; after any other
   * exception it is asked again.
   */
  byte[] encode(JsonNode value);
}
