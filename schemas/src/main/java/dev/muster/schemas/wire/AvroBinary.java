package dev.muster.schemas.wire;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static org.apache.avro.SchemaNormalization.toParsingForm;

import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.apache.avro.SchemaCompatibility.Incompatibility;
import org.apache.avro.SchemaCompatibility.SchemaIncompatibilityType;
import org.apache.avro.io.DatumReader;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificRecord;

/** One generated record type to and from bare Avro binary. Safe for many threads. */
public final class AvroBinary<T extends SpecificRecord> {
  private static final byte[] NO_PREFIX = {};

  private static final ClassValue<AvroBinary<?>> BY_TYPE =
      new ClassValue<>() {
        @Override
        protected AvroBinary<?> computeValue(Class<?> type) {
          return new AvroBinary<>(type.asSubclass(SpecificRecord.class));
        }
      };

  private final Class<T> type;
  private final SpecificData model;
  private final Schema schema;
  private final ValueLayout layout;
  private final ValueReader ownReader;

  private AvroBinary(Class<T> type) {
    this.type = type;
    this.model = SpecificData.getForClass(type);
    this.schema = model.getSchema(type);
    this.layout = ValueLayout.of(schema, model);
    this.ownReader = ValueReader.of(layout);
  }

  @SuppressWarnings("unchecked")
  public static <T extends SpecificRecord> AvroBinary<T> of(Class<T> type) {
    return (AvroBinary<T>) BY_TYPE.get(type);
  }

  /** The bytes that a record takes, which is what size limits count. */
  public static int sizeOf(SpecificRecord value) {
    ByteSink sink = new ByteSink(NO_PREFIX);
    ValueWriter.write(of(value.getClass()).layout, value, sink);
    return sink.size();
  }

  public Schema schema() {
    return schema;
  }

  public byte[] write(T value) {
    return write(NO_PREFIX, value);
  }

  byte[] write(byte[] prefix, T value) {
    ByteSink sink = new ByteSink(prefix);
    ValueWriter.write(layout, value, sink);
    return sink.toByteArray();
  }

  /** Reads what this very version wrote. Anything that is kept needs a serde instead. */
  public T read(byte[] bytes) {
    return read(ownReader, bytes, 0);
  }

  T read(ValueReader reader, byte[] bytes, int offset) {
    BoundedDecoder decoder = new BoundedDecoder(bytes, offset);
    T value;
    try {
      value = type.cast(requireNonNull(reader.read(decoder)));
    } catch (IOException | ReflectiveOperationException | RuntimeException e) {
      throw new BadRecordException(notValid(String.valueOf(e.getMessage())), e);
    } catch (StackOverflowError e) {
      // A writer's schema may be recursive, and Avro follows it as deep as the bytes say.
      throw new BadRecordException(notValid("it nests too deeply"), e);
    }
    if (decoder.remaining() > 0) {
      throw new BadRecordException(notValid(decoder.remaining() + " bytes follow its end"));
    }
    return value;
  }

  ValueReader readerOf(Schema written) {
    if (written.equals(schema) || toParsingForm(written).equals(toParsingForm(schema))) {
      return ownReader;
    }
    String problems =
        SchemaCompatibility.checkReaderWriterCompatibility(schema, written)
            .getResult()
            .getIncompatibilities()
            .stream()
            .filter(AvroBinary::spoilsEveryRecord)
            .map(problem -> problem.getType() + " (" + problem.getMessage() + ")")
            .distinct()
            .collect(joining(", "));
    if (!problems.isEmpty()) {
      throw new BadRecordException(
          notValid("its schema, " + written.getFullName() + ", does not fit: " + problems));
    }
    return resolving(written);
  }

  /** A branch that this version lacks only matters to the records that use it. */
  private static boolean spoilsEveryRecord(Incompatibility problem) {
    return problem.getType() != SchemaIncompatibilityType.MISSING_UNION_BRANCH
        && problem.getType() != SchemaIncompatibilityType.NAME_MISMATCH;
  }

  /** Avro resolves the schemas; a second pass gives the result the same collections as ours. */
  private ValueReader resolving(Schema written) {
    DatumReader<T> resolver;
    // The builder shares half-built readers between callers, so only one may use it at a time.
    synchronized (AvroBinary.class) {
      try {
        resolver = model.getFastReaderBuilder().createDatumReader(written, schema);
      } catch (IOException | RuntimeException e) {
        throw new BadRecordException(notValid("its schema does not fit: " + e.getMessage()), e);
      }
    }
    return in -> read(write(resolver.read(null, in)));
  }

  private String notValid(String why) {
    return "the value is not a valid " + type.getSimpleName() + ": " + why;
  }
}
