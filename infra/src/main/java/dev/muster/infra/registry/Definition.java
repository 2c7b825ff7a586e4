package dev.muster.infra.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.registry.SchemaType;
import org.apache.avro.Schema;

/**
 * A schema, without its place in a subject.
 *
 * @param text Avro and JSON as their libraries print them, so that layout makes no new version
 * @param references a list of name, subject and version; empty for Avro, whose text is whole
 */
record Definition(SchemaType type, String text, JsonNode references) {
  static Definition of(Schema schema) {
    return new Definition(SchemaType.AVRO, schema.toString(), JsonNodeFactory.instance.arrayNode());
  }

  static Definition fromJson(JsonNode stored) {
    return new Definition(
        SchemaType.valueOf(stored.path("schemaType").asText("AVRO")),
        stored.path("schema").asText(),
        ((ObjectNode) stored).withArrayProperty("references"));
  }

  Schema avro() {
    return new Schema.Parser().parse(text);
  }

  ObjectNode toJson() {
    ObjectNode json = JsonNodeFactory.instance.objectNode().put("schema", text);
    return type == SchemaType.AVRO
        ? json
        : json.put("schemaType", type.name()).set("references", references);
  }
}
