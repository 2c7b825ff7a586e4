package dev.muster.schemas.registry;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.avro.Schema;

/**
 * A schema of any type, as a registry holds it.
 *
 * @param id 0 if the registry did not say, as for one that was asked for by its id
 * @param text for Protobuf, a FileDescriptorProto in Base64
 * @param references the schemas that it uses, by the names that it gives them
 */
public record SchemaSource(
    int id, SchemaType type, String text, Map<String, SchemaSource> references) {
  public static SchemaSource of(int id, Schema schema) {
    return new SchemaSource(id, SchemaType.AVRO, schema.toString(), Map.of());
  }

  /** Throws {@link UnusableSchemaException} unless it is valid Avro. */
  public Schema avro() {
    if (type != SchemaType.AVRO) {
      throw new UnusableSchemaException("the schema is " + type + ", where Avro is needed");
    }
    try {
      // Registries take defaults that break Avro's rules, and the records are sound all the same.
      var parser = new Schema.Parser().setValidateDefaults(false);
      return parse(parser, Collections.newSetFromMap(new IdentityHashMap<>()));
    } catch (RuntimeException e) {
      throw new UnusableSchemaException("the schema is not valid Avro: " + e.getMessage());
    }
  }

  private Schema parse(Schema.Parser parser, Set<SchemaSource> seen) {
    references.values().stream().filter(seen::add).forEach(each -> each.parse(parser, seen));
    return parser.parse(text);
  }
}
