package dev.muster.schemas.wire;

import static java.util.Objects.requireNonNullElseGet;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Conversion;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalType;
import org.apache.avro.Schema;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.specific.SpecificData;

/**
 * Writes values of one schema. Avro's own writer walks the schema and resolves each union by name
 * for every value; this one is built once. With Avro's, SchedulerBenchmark takes 19 to 29% more
 * processor time for a command.
 */
interface ValueWriter {
  void write(Object value, ByteSink out);

  static ValueWriter of(Schema schema, SpecificData model) {
    return new Compiler(model).compile(schema);
  }

  /** Builds the writers of one schema and of all that it contains. */
  final class Compiler {
    private final SpecificData model;
    private final Map<String, ValueWriter> records = new HashMap<>();

    private Compiler(SpecificData model) {
      this.model = model;
    }

    private ValueWriter compile(Schema schema) {
      ValueWriter raw = raw(schema);
      LogicalType logical = schema.getLogicalType();
      Conversion<?> conversion = logical == null ? null : model.getConversionFor(logical);
      return conversion == null
          ? raw
          : (value, out) ->
              raw.write(Conversions.convertToRawType(value, schema, logical, conversion), out);
    }

    private ValueWriter raw(Schema schema) {
      return switch (schema.getType()) {
        case NULL -> (value, out) -> {};
        case BOOLEAN -> (value, out) -> out.writeBoolean((Boolean) value);
        case INT, LONG -> (value, out) -> out.writeLong(((Number) value).longValue());
        case FLOAT -> (value, out) -> out.writeFloat((Float) value);
        case DOUBLE -> (value, out) -> out.writeDouble((Double) value);
        case STRING -> (value, out) -> out.writeString((CharSequence) value);
        case BYTES -> (value, out) -> out.writeBytes((ByteBuffer) value);
        case FIXED -> throw new IllegalArgumentException("contracts use bytes, not " + schema);
        case ENUM -> (value, out) -> out.writeLong(schema.getEnumOrdinal(((Enum<?>) value).name()));
        case ARRAY -> array(compile(schema.getElementType()));
        case MAP -> map(compile(schema.getValueType()));
        case UNION -> union(schema);
        case RECORD ->
            requireNonNullElseGet(records.get(schema.getFullName()), () -> record(schema));
      };
    }

    private static ValueWriter array(ValueWriter element) {
      return (value, out) -> {
        Collection<?> items = (Collection<?>) value;
        if (!items.isEmpty()) {
          out.writeLong(items.size());
          items.forEach(item -> element.write(item, out));
        }
        out.writeLong(0);
      };
    }

    private static ValueWriter map(ValueWriter element) {
      ValueWriter entries =
          array(
              (value, out) -> {
                Map.Entry<?, ?> entry = (Map.Entry<?, ?>) value;
                out.writeString((CharSequence) entry.getKey());
                element.write(entry.getValue(), out);
              });
      return (value, out) -> entries.write(((Map<?, ?>) value).entrySet(), out);
    }

    private ValueWriter union(Schema schema) {
      ValueWriter[] branches =
          schema.getTypes().stream().map(this::compile).toArray(ValueWriter[]::new);
      Integer absent = schema.getIndexNamed("null");
      Map<Class<?>, Integer> byClass = new ConcurrentHashMap<>();
      return (value, out) -> {
        int index;
        if (value == null) {
          index = absent != null ? absent : model.resolveUnion(schema, null);
        } else if (absent != null && branches.length == 2) {
          index = 1 - absent;
        } else {
          index = byClass.computeIfAbsent(value.getClass(), c -> model.resolveUnion(schema, value));
        }
        out.writeLong(index);
        if (value != null) {
          branches[index].write(value, out);
        }
      };
    }

    private ValueWriter record(Schema schema) {
      List<Schema.Field> fields = schema.getFields();
      ValueWriter[] writers = new ValueWriter[fields.size()];
      ValueWriter writer =
          (value, out) -> {
            for (int i = 0; i < writers.length; i++) {
              try {
                writers[i].write(((IndexedRecord) value).get(i), out);
              } catch (RuntimeException e) {
                throw new IllegalArgumentException(
                    schema.getName() + "." + fields.get(i).name() + ": " + e.getMessage(), e);
              }
            }
          };
      // Known before its fields are compiled, because one of them may be this record again.
      records.put(schema.getFullName(), writer);
      for (int i = 0; i < writers.length; i++) {
        writers[i] = compile(fields.get(i).schema());
      }
      return writer;
    }
  }
}
