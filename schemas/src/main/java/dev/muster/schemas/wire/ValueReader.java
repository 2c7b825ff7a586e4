package dev.muster.schemas.wire;

import static java.util.Objects.requireNonNullElseGet;

import java.io.IOException;
import java.lang.reflect.Constructor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Conversion;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalType;
import org.apache.avro.Schema;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.io.Decoder;
import org.apache.avro.specific.SpecificData;
import org.jspecify.annotations.Nullable;

/**
 * Reads values that were written with the very same schema, into the JDK's own collections. Avro's
 * lists cannot compare records that hold an optional timestamp, and its maps lose their order.
 */
interface ValueReader {
  @Nullable Object read(Decoder in) throws IOException, ReflectiveOperationException;

  static ValueReader of(Schema schema, SpecificData model) {
    return new Compiler(model).compile(schema);
  }

  /** Builds the readers of one schema and of all that it contains. */
  final class Compiler {
    private final SpecificData model;
    private final Map<String, ValueReader> records = new HashMap<>();

    private Compiler(SpecificData model) {
      this.model = model;
    }

    private ValueReader compile(Schema schema) {
      ValueReader raw = raw(schema);
      LogicalType logical = schema.getLogicalType();
      Conversion<?> conversion = logical == null ? null : model.getConversionFor(logical);
      return conversion == null
          ? raw
          : in -> Conversions.convertToLogicalType(raw.read(in), schema, logical, conversion);
    }

    private ValueReader raw(Schema schema) {
      return switch (schema.getType()) {
        case NULL -> in -> null;
        case BOOLEAN -> Decoder::readBoolean;
        case INT -> Decoder::readInt;
        case LONG -> Decoder::readLong;
        case FLOAT -> Decoder::readFloat;
        case DOUBLE -> Decoder::readDouble;
        case STRING -> Decoder::readString;
        case BYTES -> in -> in.readBytes(null);
        case ENUM -> symbol(schema);
        case ARRAY -> array(compile(schema.getElementType()));
        case MAP -> map(compile(schema.getValueType()));
        case UNION -> union(schema);
        case RECORD ->
            requireNonNullElseGet(records.get(schema.getFullName()), () -> record(schema));
        case FIXED -> throw new IllegalArgumentException("contracts use bytes, not " + schema);
      };
    }

    private ValueReader symbol(Schema schema) {
      Object[] symbols =
          schema.getEnumSymbols().stream().map(name -> model.createEnum(name, schema)).toArray();
      return in -> symbols[in.readEnum()];
    }

    private static ValueReader array(ValueReader element) {
      return in -> {
        List<@Nullable Object> items = new ArrayList<>();
        for (long left = in.readArrayStart();
            left > 0;
            left = left > 1 ? left - 1 : in.arrayNext()) {
          items.add(element.read(in));
        }
        return items;
      };
    }

    private static ValueReader map(ValueReader element) {
      return in -> {
        Map<String, @Nullable Object> entries = new LinkedHashMap<>();
        for (long left = in.readMapStart(); left > 0; left = left > 1 ? left - 1 : in.mapNext()) {
          entries.put(in.readString(), element.read(in));
        }
        return entries;
      };
    }

    private ValueReader union(Schema schema) {
      ValueReader[] branches =
          schema.getTypes().stream().map(this::compile).toArray(ValueReader[]::new);
      return in -> branches[in.readIndex()].read(in);
    }

    private ValueReader record(Schema schema) {
      Constructor<?> constructor = constructorOf(schema);
      ValueReader[] fields = new ValueReader[schema.getFields().size()];
      ValueReader reader =
          in -> {
            IndexedRecord record = (IndexedRecord) constructor.newInstance();
            for (int i = 0; i < fields.length; i++) {
              record.put(i, fields[i].read(in));
            }
            return record;
          };
      // Known before its fields are compiled, because one of them may be this record again.
      records.put(schema.getFullName(), reader);
      for (Schema.Field field : schema.getFields()) {
        fields[field.pos()] = compile(field.schema());
      }
      return reader;
    }

    private Constructor<?> constructorOf(Schema schema) {
      Class<?> type = model.getClass(schema);
      try {
        return type.getConstructor();
      } catch (NoSuchMethodException e) {
        throw new IllegalStateException(type + " is not a generated record", e);
      }
    }
  }
}
