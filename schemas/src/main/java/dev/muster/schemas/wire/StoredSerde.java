package dev.muster.schemas.wire;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * Records in stores and files: the schema's 8-byte fingerprint, then Avro binary. What an earlier
 * release wrote is read through {@link ReleasedSchemas}, so state never depends on a registry.
 */
public final class StoredSerde<T extends SpecificRecord> implements Serde<T> {
  private static final ClassValue<StoredSerde<?>> BY_TYPE =
      new ClassValue<>() {
        @Override
        protected StoredSerde<?> computeValue(Class<?> type) {
          return new StoredSerde<>(type.asSubclass(SpecificRecord.class));
        }
      };

  private final AvroBinary<T> binary;
  private final long ownFingerprint;
  private final byte[] prefix;
  private final ValueReader ownReader;
  private final Map<Long, ValueReader> olderReaders = new ConcurrentHashMap<>();

  private StoredSerde(Class<T> type) {
    binary = AvroBinary.of(type);
    ownFingerprint = SchemaNormalization.parsingFingerprint64(binary.schema());
    prefix = ByteBuffer.allocate(Long.BYTES).putLong(ownFingerprint).array();
    ownReader = binary.readerOf(binary.schema());
  }

  @SuppressWarnings("unchecked")
  public static <T extends SpecificRecord> StoredSerde<T> of(Class<T> type) {
    return (StoredSerde<T>) BY_TYPE.get(type);
  }

  /** The bytes that a record takes, which is what size limits count. */
  public static int sizeOf(SpecificRecord value) {
    return AvroBinary.sizeOf(value);
  }

  public byte[] encode(T value) {
    return binary.write(prefix, value);
  }

  public T decode(byte[] bytes) {
    if (bytes.length < Long.BYTES) {
      throw new BadRecordException("a stored " + binary.schema().getName() + " is cut short");
    }
    long fingerprint = ByteBuffer.wrap(bytes).getLong();
    ValueReader reader =
        fingerprint == ownFingerprint
            ? ownReader
            : olderReaders.computeIfAbsent(fingerprint, this::olderReader);
    return binary.read(reader, bytes, Long.BYTES);
  }

  @Override
  public Serializer<T> serializer() {
    return this::serialize;
  }

  @Override
  public Deserializer<T> deserializer() {
    return this::deserialize;
  }

  private byte @Nullable [] serialize(String topic, @Nullable T value) {
    return value == null ? null : encode(value);
  }

  private @Nullable T deserialize(String topic, byte @Nullable [] bytes) {
    return bytes == null ? null : decode(bytes);
  }

  private ValueReader olderReader(long fingerprint) {
    for (Schema released : ReleasedSchemas.versionsOf(binary.schema().getFullName())) {
      if (SchemaNormalization.parsingFingerprint64(released) == fingerprint) {
        return binary.readerOf(released);
      }
    }
    throw new BadRecordException(
        "a stored %s has schema %016x, so it was written by a newer or an unreleased version"
            .formatted(binary.schema().getName(), fingerprint));
  }
}
