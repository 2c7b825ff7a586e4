package dev.muster.schemas.wire;

import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.registry.UnusableSchemaException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * One subject's records in Confluent's wire format. It writes the prefix form, reads the prefix and
 * header forms, and resolves any compatible writer schema. Safe for many threads.
 *
 * <p>Decoding throws {@link BadRecordException} for bad data and {@link
 * RegistryUnavailableException} for an outage.
 */
public final class AvroSerde<T extends SpecificRecord> {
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

  /** How many schemas it has met. */
  public int writerSchemas() {
    return readers.size();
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
        reader = binary.readerOf(id.lookUp(registry, subject).avro());
      } catch (UnusableSchemaException e) {
        throw new BadRecordException(String.valueOf(e.getMessage()), e);
      }
      readers.put(id, reader);
    }
    return reader;
  }
}
