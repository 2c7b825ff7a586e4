package dev.muster.schemas.wire;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.avro.Conversions;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/** Reads values that one schema wrote. */
interface ValueReader {
  @Nullable Object read(BoundedDecoder in) throws IOException, ReflectiveOperationException;

  /**
   * Reads what the very same schema wrote, into the JDK's own collections. Avro's lists cannot
   * compare records that hold an optional timestamp, and its maps lose their order.
   */
  static ValueReader of(ValueLayout layout) {
    return in -> value(layout, in);
  }

  private static @Nullable Object value(ValueLayout layout, BoundedDecoder in)
      throws IOException, ReflectiveOperationException {
    Object raw =
        switch (layout.type) {
          case BOOLEAN -> in.readBoolean();
          case INT -> in.readInt();
          case LONG -> in.readLong();
          case FLOAT -> in.readFloat();
          case DOUBLE -> in.readDouble();
          case STRING -> in.readString();
          case BYTES -> in.readBytes(null);
          case ENUM -> layout.symbol(in.readEnum());
          case ARRAY -> array(layout.parts[0], in);
          case MAP -> map(layout.parts[0], in);
          case UNION -> value(layout.parts[in.readIndex()], in);
          case RECORD -> record(layout, in);
          case NULL, FIXED -> null;
        };
    return layout.conversion == null
        ? raw
        : Conversions.convertToLogicalType(
            raw, layout.schema, layout.schema.getLogicalType(), layout.conversion);
  }

  private static Object array(ValueLayout element, BoundedDecoder in)
      throws IOException, ReflectiveOperationException {
    List<@Nullable Object> items = new ArrayList<>();
    for (long left = in.readArrayStart(); left > 0; left = left > 1 ? left - 1 : in.arrayNext()) {
      items.add(value(element, in));
    }
    return items;
  }

  private static Object map(ValueLayout element, BoundedDecoder in)
      throws IOException, ReflectiveOperationException {
    Map<String, @Nullable Object> entries = new LinkedHashMap<>();
    for (long left = in.readMapStart(); left > 0; left = left > 1 ? left - 1 : in.mapNext()) {
      entries.put(in.readString(), value(element, in));
    }
    return entries;
  }

  private static Object record(ValueLayout layout, BoundedDecoder in)
      throws IOException, ReflectiveOperationException {
    var record = (SpecificRecordBase) layout.newRecord();
    for (int i = 0; i < layout.parts.length; i++) {
      record.put(i, value(layout.parts[i], in));
    }
    return record;
  }
}
