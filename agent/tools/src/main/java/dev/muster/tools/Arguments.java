package dev.muster.tools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;

/** Builds the input schema of a built-in tool. */
final class Arguments {
  private final ObjectNode schema =
      JsonNodeFactory.instance
          .objectNode()
          .put("type", "object")
          .put("additionalProperties", false);

  /** Adds an argument. The type is one of JSON Schema's; {@code string[]} is a list of strings. */
  Arguments optional(String name, String type, String description) {
    ObjectNode property = schema.withObjectProperty("properties").putObject(name);
    if (type.endsWith("[]")) {
      property.put("type", "array").putObject("items").put("type", type.replace("[]", ""));
    } else {
      property.put("type", type);
    }
    property.put("description", description);
    return this;
  }

  Arguments required(String name, String type, String description) {
    schema.withArrayProperty("required").add(name);
    return optional(name, type, description);
  }

  JsonNode schema() {
    return schema;
  }
}
