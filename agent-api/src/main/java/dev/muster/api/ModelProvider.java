package dev.muster.api;

import com.fasterxml.jackson.databind.JsonNode;

/**
 * Adds a value for a model's {@code provider} in muster.yaml. A jar under {@code plugins} lists its
 * class in {@code META-INF/services/dev.muster.api.ModelProvider}.
 */
public interface ModelProvider {
  /** The value of {@code provider} that chooses this one. */
  String name();

  /**
   * Makes the model of one entry, which many tasks then call at once. It runs when the file is
   * read, so it should not wait for a server.
   *
   * @param model the entry's {@code name}
   * @param options the entry's {@code options}, as an object
   * @throws IllegalArgumentException if they are wrong; the message is shown with the entry's key
   */
  Model create(String model, JsonNode options);
}
