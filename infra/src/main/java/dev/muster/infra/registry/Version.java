package dev.muster.infra.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.registry.SchemaType;
import java.util.UUID;

/**
 * One version of a subject.
 *
 * @param id the same for the same schema in every subject
 */
record Version(String subject, int number, int id, Definition schema) {
  ObjectNode toJson() {
    return schema
        .toJson()
        .put("subject", subject)
        .put("version", number)
        .put("id", id)
        .put("guid", guid());
  }

  String guid() {
    String identity = schema.type() == SchemaType.AVRO ? schema.text() : schema.toJson().toString();
    return UUID.nameUUIDFromBytes(identity.getBytes(UTF_8)).toString();
  }
}
