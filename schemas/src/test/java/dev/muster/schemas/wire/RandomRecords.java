package dev.muster.schemas.wire;

import static java.util.Collections.singletonMap;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/** Seeded values of any schema, encoded by Avro's own writer. */
final class RandomRecords {
  private final Random random;

  RandomRecords(long seed) {
    random = new Random(seed);
  }

  static byte[] encode(Schema schema, @Nullable Object value) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    new GenericDatumWriter<>(schema)
        .write(value, EncoderFactory.get().directBinaryEncoder(bytes, null));
    return bytes.toByteArray();
  }

  byte[] next(Schema schema) throws IOException {
    return encode(schema, value(schema));
  }

  private @Nullable Object value(Schema schema) {
    return switch (schema.getType()) {
      case NULL -> null;
      case BOOLEAN -> random.nextBoolean();
      case INT -> random.nextInt();
      case LONG -> random.nextLong(1L << 40);
      case FLOAT -> random.nextFloat();
      case DOUBLE -> random.nextGaussian();
      // Valid JSON, so that it also suits the fields that hold JSON text.
      case STRING -> "{\"é漢😀\":" + random.nextInt() + "}";
      case BYTES -> ByteBuffer.wrap(new byte[] {(byte) random.nextInt(), 0, -1});
      case FIXED -> new GenericData.Fixed(schema, new byte[schema.getFixedSize()]);
      case ENUM -> new GenericData.EnumSymbol(schema, pick(schema.getEnumSymbols()));
      case UNION -> value(pick(schema.getTypes()));
      case MAP ->
          random.nextBoolean() ? Map.of() : singletonMap("key", value(schema.getValueType()));
      case ARRAY -> {
        List<@Nullable Object> items = new ArrayList<>();
        for (int i = random.nextInt(3); i > 0; i--) {
          items.add(value(schema.getElementType()));
        }
        yield items;
      }
      case RECORD -> {
        GenericData.Record record = new GenericData.Record(schema);
        schema.getFields().forEach(field -> record.put(field.pos(), value(field.schema())));
        yield record;
      }
    };
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
