package dev.muster.schemas.registry;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.UncheckedIOException;
import org.apache.avro.Schema;

/**
 * Schema text without the hints that Java's code generator adds. A registry counts them as part of
 * a schema's identity, so with them a client in another language would not find its own schema.
 */
public final class PortableSchemas {
  private static final String JAVA_STRING = "avro.java.string";
  private static final ObjectMapper JSON = new ObjectMapper();

  private PortableSchemas() {}

  public static String text(Schema schema) {
    try {
      return strip(JSON.readTree(schema.toString())).toString();
    } catch (JsonProcessingException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static JsonNode strip(JsonNode node) {
    if (node instanceof ArrayNode array) {
      for (int i = 0; i < array.size(); i++) {
        array.set(i, strip(array.get(i)));
      }
    } else if (node instanceof ObjectNode object) {
      if (object.remove(JAVA_STRING) != null && object.size() == 1) {
        return object.get("type");
      }
      object.properties().forEach(field -> field.setValue(strip(field.getValue())));
    }
    return node;
  }
}
