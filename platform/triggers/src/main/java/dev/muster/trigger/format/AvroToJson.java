package dev.muster.trigger.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.wire.BoundedDecoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;

/** Reads Avro binary as plain JSON: a union is its value, with no wrapper that names the branch. */
final class AvroToJson {
  private final BoundedDecoder in;
  private final JsonBounds bounds = new JsonBounds();

  private AvroToJson(BoundedDecoder in) {
    this.in = in;
  }

  static JsonNode read(Schema schema, byte[] bytes) throws IOException {
    if (schema.getType() == Schema.Type.BYTES) {
      // Confluent's serializers leave out the length when bytes are the whole value.
      return new JsonBounds().scalar(bytes);
    }
    var in = new BoundedDecoder(bytes, 0);
    JsonNode value = new AvroToJson(in).value(schema, 0);
    if (in.remaining() > 0) {
      throw new IOException(in.remaining() + " bytes follow its end");
    }
    return value;
  }

  private JsonNode value(Schema schema, int depth) throws IOException {
    bounds.enter(depth);
    return switch (schema.getType()) {
      case NULL -> NullNode.getInstance();
      case UNION -> value(choose(schema.getTypes()), depth);
      case RECORD -> {
        ObjectNode fields = JsonNodeFactory.instance.objectNode();
        for (Schema.Field field : schema.getFields()) {
          fields.set(bounds.count(field.name()), value(field.schema(), depth + 1));
        }
        yield fields;
      }
      case ARRAY -> {
        ArrayNode items = JsonNodeFactory.instance.arrayNode();
        for (long left = in.readArrayStart();
            left > 0;
            left = left > 1 ? left - 1 : in.arrayNext()) {
          items.add(value(schema.getElementType(), depth + 1));
        }
        yield items;
      }
      case MAP -> {
        ObjectNode entries = JsonNodeFactory.instance.objectNode();
        for (long left = in.readMapStart(); left > 0; left = left > 1 ? left - 1 : in.mapNext()) {
          entries.set(bounds.count(in.readString()), value(schema.getValueType(), depth + 1));
        }
        yield entries;
      }
      default -> {
        Object stored = scalar(schema);
        yield bounds.scalar(
            AvroLogicalType.of(schema).map(type -> type.shown(stored, schema)).orElse(stored));
      }
    };
  }

  private Object scalar(Schema schema) throws IOException {
    return switch (schema.getType()) {
      case BOOLEAN -> in.readBoolean();
      case INT -> in.readInt();
      case LONG -> in.readLong();
      case FLOAT -> in.readFloat();
      case DOUBLE -> in.readDouble();
      case ENUM -> choose(schema.getEnumSymbols());
      case BYTES -> in.readBytes(ByteBuffer.allocate(0));
      case FIXED -> {
        byte[] bytes = new byte[Math.min(schema.getFixedSize(), in.remaining())];
        in.readFixed(bytes, 0, schema.getFixedSize());
        yield new GenericData.Fixed(schema, bytes);
      }
      default -> in.readString();
    };
  }

  private <T> T choose(List<T> choices) throws IOException {
    int index = in.readIndex();
    if (index < 0 || index >= choices.size()) {
      throw new IOException("it picks choice " + index + " of " + choices.size());
    }
    return choices.get(index);
  }
}
