package dev.muster.schemas.registry;

import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.apache.avro.Schema;

/** Numbers schemas in the order that it meets them. A schema's GUID is its number. */
final class InMemoryRegistry implements RegistryClient {
  private final List<Schema> schemas = new ArrayList<>();

  @Override
  public String url() {
    return "memory:";
  }

  @Override
  public synchronized int idOf(String subject, Schema schema) {
    Schema portable = new Schema.Parser().parse(PortableSchemas.text(schema));
    if (!schemas.contains(portable)) {
      schemas.add(portable);
    }
    return schemas.indexOf(portable) + 1;
  }

  @Override
  public synchronized SchemaSource source(String subject, int id) {
    if (id < 1 || id > schemas.size()) {
      throw new UnusableSchemaException("the registry has no schema with id " + id);
    }
    return SchemaSource.of(id, schemas.get(id - 1));
  }

  @Override
  public SchemaSource source(String subject, UUID guid) {
    return source(subject, (int) guid.getLeastSignificantBits());
  }

  @Override
  public SchemaSource latest(String subject) {
    throw new UnusableSchemaException("a registry in memory keeps no subjects");
  }

  @Override
  public void protect(String subject, String level) {
    // Nobody else writes here, so there is no change to refuse.
  }

  @Override
  public void keepLatest(String subject, Schema schema) {
    // Nobody can ask it for a version.
  }
}
