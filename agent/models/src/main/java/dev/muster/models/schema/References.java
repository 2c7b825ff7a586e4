package dev.muster.models.schema;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;

/** Follows {@code $ref} within one schema. */
final class References {
  private References() {}

  /** What a schema refers to; missing if that lies elsewhere. */
  static JsonNode target(JsonNode root, JsonNode schema) {
    String reference = schema.path("$ref").asText();
    return reference.startsWith("#/") ? root.at(reference.substring(1)) : MissingNode.getInstance();
  }
}
