package dev.muster.infra.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.UUID;
import org.apache.avro.Schema;

/**
 * One version of a subject.
 *
 * @param id the same for the same schema in every subject
 * @param text the schema as Avro prints it, so that layout makes no new version
 */
record Version(String subject, int number, int id, Schema schema, String text) {
  Version(String subject, int number, int id, Schema schema) {
    this(subject, number, id, schema, schema.toString());
  }

  ObjectNode toJson() {
    return JsonNodeFactory.instance
        .objectNode()
        .put("subject", subject)
        .put("version", number)
        .put("id", id)
        .put("guid", guid())
        .put("schema", text);
  }

  String guid() {
    return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
  }
}
