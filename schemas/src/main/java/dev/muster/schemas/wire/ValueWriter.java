package dev.muster.schemas.wire;

import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/**
 * Writes values. Avro's own writer resolves each union by name for every value, which cost the
 * scheduler 19 to 29% more processor time for a command.
 */
final class ValueWriter {
  private ValueWriter() {}

  static void write(ValueLayout layout, @Nullable Object given, ByteSink out) {
    if (layout.type == Schema.Type.UNION) {
      int index = layout.branchOf(given);
      out.writeLong(index);
      write(layout.parts[index], given, out);
    } else if (layout.type != Schema.Type.NULL) {
      if (given == null) {
        throw new IllegalArgumentException("a value is required");
      }
      writePresent(layout, raw(layout, given), out);
    }
  }

  private static Object raw(ValueLayout layout, Object value) {
    return layout.conversion == null
        ? value
        : Conversions.convertToRawType(
            value, layout.schema, layout.schema.getLogicalType(), layout.conversion);
  }

  private static void writePresent(ValueLayout layout, Object value, ByteSink out) {
    switch (layout.type) {
      case BOOLEAN -> out.writeBoolean((Boolean) value);
      case INT, LONG -> out.writeLong(((Number) value).longValue());
      case FLOAT -> out.writeFloat((Float) value);
      case DOUBLE -> out.writeDouble((Double) value);
      case STRING -> out.writeString(text(value));
      case BYTES -> out.writeBytes((ByteBuffer) value);
      case ENUM -> out.writeLong(layout.schema.getEnumOrdinal(((Enum<?>) value).name()));
      case ARRAY -> writeArray(layout.parts[0], (Collection<?>) value, out);
      case MAP -> writeMap(layout.parts[0], (Map<?, ?>) value, out);
      case RECORD -> writeRecord(layout, (SpecificRecordBase) value, out);
      default -> throw new IllegalArgumentException("contracts have no " + layout.schema);
    }
  }

  private static String text(Object value) {
    return value instanceof String text ? text : ((CharSequence) value).toString();
  }

  private static void writeArray(ValueLayout element, Collection<?> items, ByteSink out) {
    if (!items.isEmpty()) {
      out.writeLong(items.size());
      for (Object item : items) {
        write(element, item, out);
      }
    }
    out.writeLong(0);
  }

  private static void writeMap(ValueLayout element, Map<?, ?> entries, ByteSink out) {
    if (!entries.isEmpty()) {
      out.writeLong(entries.size());
      for (Map.Entry<?, ?> entry : entries.entrySet()) {
        out.writeString(text(entry.getKey()));
        write(element, entry.getValue(), out);
      }
    }
    out.writeLong(0);
  }

  private static void writeRecord(ValueLayout layout, SpecificRecordBase record, ByteSink out) {
    for (int i = 0; i < layout.parts.length; i++) {
      try {
        write(layout.parts[i], record.get(i), out);
      } catch (RuntimeException e) {
        String field = layout.schema.getName() + "." + layout.schema.getFields().get(i).name();
        throw new IllegalArgumentException(field + ": " + e.getMessage(), e);
      }
    }
  }
}
