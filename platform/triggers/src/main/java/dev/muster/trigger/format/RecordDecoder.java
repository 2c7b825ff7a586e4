package dev.muster.trigger.format;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.registry.RegistryUnavailableException;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** Reads a record that has a value. */
public interface RecordDecoder {
  /**
   * Throws {@link InvalidInputException} for a record that can never be read, and {@link
   * RegistryUnavailableException} for one that has to wait.
   */
  DecodedRecord decode(byte @Nullable [] key, byte[] value, Headers headers);
}
