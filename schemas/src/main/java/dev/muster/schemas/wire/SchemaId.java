package dev.muster.schemas.wire;

import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.registry.SchemaSource;
import java.nio.ByteBuffer;
import java.util.UUID;

/** How a record names its schema in Confluent's wire format: by number or by GUID. */
public sealed interface SchemaId {
  /** When a record has this header, the id is in it and the value has no prefix. */
  String HEADER = "__value_schema_id";

  int length();

  SchemaSource lookUp(RegistryClient registry, String subject);

  static SchemaId read(byte[] bytes) {
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    if (bytes.length >= Numbered.LENGTH && bytes[0] == 0) {
      return new Numbered(buffer.getInt(1));
    }
    if (bytes.length >= Guid.LENGTH && bytes[0] == 1) {
      return new Guid(new UUID(buffer.getLong(1), buffer.getLong(1 + Long.BYTES)));
    }
    throw new BadRecordException(
        "the value is not in Confluent's wire format, which starts with a zero byte and a"
            + " schema id");
  }

  record Numbered(int id) implements SchemaId {
    private static final int LENGTH = 1 + Integer.BYTES;

    public byte[] bytes() {
      return ByteBuffer.allocate(LENGTH).putInt(1, id).array();
    }

    @Override
    public int length() {
      return LENGTH;
    }

    @Override
    public SchemaSource lookUp(RegistryClient registry, String subject) {
      return registry.source(subject, id);
    }
  }

  record Guid(UUID guid) implements SchemaId {
    private static final int LENGTH = 1 + 2 * Long.BYTES;

    @Override
    public int length() {
      return LENGTH;
    }

    @Override
    public SchemaSource lookUp(RegistryClient registry, String subject) {
      return registry.source(subject, guid);
    }
  }
}
