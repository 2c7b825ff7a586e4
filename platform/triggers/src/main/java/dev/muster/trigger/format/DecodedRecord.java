package dev.muster.trigger.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;

/**
 * A record as a trigger's expressions see it.
 *
 * @param key text, unless the registry has its schema; null if there is none
 * @param event its CloudEvents attributes; empty if it is no CloudEvent
 */
public record DecodedRecord(JsonNode key, JsonNode value, JsonNode event) {
  /** A value that came with no key and no attributes. */
  public static DecodedRecord of(JsonNode value) {
    return new DecodedRecord(NullNode.getInstance(), value, JsonNodeFactory.instance.objectNode());
  }
}
