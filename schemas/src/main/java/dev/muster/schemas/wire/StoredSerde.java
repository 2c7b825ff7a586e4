package dev.muster.schemas.wire;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;
import org.apache.avro.SchemaNormalization;
import org.apache.avro.specific.SpecificRecord;

/**
 * Records in stores and files: the schema's 8-byte fingerprint, then Avro binary. What an earlier
 * release wrote is read through {@link ReleasedSchemas}, so state never depends on a registry.
 */
public final class StoredSerde<T extends SpecificRecord> {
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
