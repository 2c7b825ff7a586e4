package dev.muster.schemas.wire;

import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.registry.UnusableSchemaException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * One subject's records in Confluent's wire format. It writes the prefix form, reads the prefix and
 * header forms, and resolves any compatible writer schema. Safe for many threads.
 *
 * <p>Decoding throws {@link BadRecordException} for bad data and {@link
 * RegistryUnavailableException} for an outage.
 */
public final class AvroSerde<T extends SpecificRecord> implements Serde<T> {
  private final AvroBinary<T> binary;
  private final String subject;
  private final RegistryClient registry;
  private final Map<SchemaId, ValueReader> readers = new ConcurrentHashMap<>();
  private volatile byte @Nullable [] prefix;

  public AvroSerde(Class<T> type, String subject, RegistryClient registry) {
    this.binary = AvroBinary.of(type);
    this.subject = subject;
    this.registry = registry;
  }

  /** Learns this version's schema id now, so that a later outage cannot stop its use. */
  public AvroSerde<T> prepare() {
    prefix();
    return this;
  }

  public byte[] encode(T value) {
    return binary.write(prefix(), value);
  }

  public T decode(byte @Nullable [] bytes) {
    return decode(bytes, null);
  }

  public T decode(byte @Nullable [] bytes, @Nullable Headers headers) {
    if (bytes == null) {
      throw new BadRecordException("the record has no value");
    }
    Header header = headers == null ? null : headers.lastHeader(SchemaId.HEADER);
    if (header != null && header.value() != null) {
      return binary.read(reader(SchemaId.read(header.value())), bytes, 0);
    }
    SchemaId id = SchemaId.read(bytes);
    return binary.read(reader(id), bytes, id.length());
  }

  @Override
  public Serializer<T> serializer() {
    return new Serializer<>() {
      @Override
      public byte @Nullable [] serialize(String topic, @Nullable T value) {
        return value == null ? null : encode(value);
      }

      @Override
      public byte @Nullable [] serialize(String topic, Headers headers, @Nullable T value) {
        // An id copied from the record that caused this one would beat our prefix.
        if (headers.lastHeader(SchemaId.HEADER) != null) {
          headers.remove(SchemaId.HEADER);
        }
        return serialize(topic, value);
      }
    };
  }

  @Override
  public Deserializer<T> deserializer() {
    return new Deserializer<>() {
      @Override
      public @Nullable T deserialize(String topic, byte @Nullable [] bytes) {
        return bytes == null ? null : decode(bytes);
      }

      @Override
      public @Nullable T deserialize(String topic, Headers headers, byte @Nullable [] bytes) {
        return bytes == null ? null : decode(bytes, headers);
      }
    };
  }

  private byte[] prefix() {
    byte[] known = prefix;
    if (known == null) {
      SchemaId.Numbered id = new SchemaId.Numbered(registry.idOf(subject, binary.schema()));
      readers.put(id, binary.readerOf(binary.schema()));
      known = id.bytes();
      prefix = known;
    }
    return known;
  }

  private ValueReader reader(SchemaId id) {
    ValueReader reader = readers.get(id);
    if (reader == null) {
      try {
        reader = binary.readerOf(id.lookUp(registry));
      } catch (UnusableSchemaException e) {
        throw new BadRecordException(String.valueOf(e.getMessage()), e);
      }
      readers.put(id, reader);
    }
    return reader;
  }
}
