package dev.muster.trigger.format;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.schemas.common.Spelling;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/** Writes plain JSON as Avro binary. A union takes the first branch that fits. */
final class JsonToAvro {
  private final JsonBounds bounds = new JsonBounds();

  /** A value that does not fit, as opposed to one that is too large. */
  private static final class MismatchException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;

    MismatchException(String path, String problem) {
      super(path + ": " + problem);
    }
  }

  private JsonToAvro() {}

  static byte[] write(Schema schema, JsonNode value) throws IOException {
    var bytes = new ByteArrayOutputStream();
    new GenericDatumWriter<>(schema)
        .write(
            new JsonToAvro().datum(value, schema, "value"),
            EncoderFactory.get().directBinaryEncoder(bytes, null));
    return bytes.toByteArray();
  }

  private @Nullable Object datum(JsonNode node, Schema schema, String path) {
    // Each try of a branch counts, so unions within unions cannot take for ever.
    bounds.enter(0);
    Optional<AvroLogicalType<?>> logical = AvroLogicalType.of(schema);
    if (logical.isPresent()
        && (node.isTextual() || schema.getLogicalType().getName().equals("decimal"))) {
      try {
        return logical.get().stored(node.asText(), schema);
      } catch (RuntimeException e) {
        throw mismatch(node, schema.getLogicalType().getName(), path);
      }
    }
    if (!fits(node, schema)) {
      throw mismatch(node, schema.getName(), path);
    }
    return switch (schema.getType()) {
      case NULL -> null;
      case UNION -> union(node, schema, path);
      case RECORD -> record(node, schema, path);
      case ARRAY ->
          node.valueStream()
              .map(item -> datum(item, schema.getElementType(), path + "[]"))
              .toList();
      case MAP -> {
        Map<String, @Nullable Object> entries = new LinkedHashMap<>();
        node.forEachEntry(
            (key, item) -> entries.put(key, datum(item, schema.getValueType(), path + "." + key)));
        yield entries;
      }
      case ENUM -> new GenericData.EnumSymbol(schema, node.asText());
      case STRING -> node.asText();
      case BOOLEAN -> node.asBoolean();
      case INT -> node.asInt();
      case LONG -> node.asLong();
      case FLOAT -> node.floatValue();
      case DOUBLE -> node.asDouble();
      case BYTES -> ByteBuffer.wrap(base64(node, path));
      case FIXED -> {
        byte[] bytes = base64(node, path);
        if (bytes.length != schema.getFixedSize()) {
          throw mismatch(node, schema.getFixedSize() + " bytes", path);
        }
        yield new GenericData.Fixed(schema, bytes);
      }
    };
  }

  private static boolean fits(JsonNode node, Schema schema) {
    return switch (schema.getType()) {
      case NULL -> node.isNull();
      case UNION -> true;
      case RECORD, MAP -> node.isObject();
      case ARRAY -> node.isArray();
      case ENUM -> node.isTextual() && schema.hasEnumSymbol(node.asText());
      case STRING, BYTES, FIXED -> node.isTextual();
      case BOOLEAN -> node.isBoolean();
      case INT -> node.canConvertToInt() && node.canConvertToExactIntegral();
      case LONG -> node.canConvertToLong() && node.canConvertToExactIntegral();
      case FLOAT, DOUBLE -> node.isNumber();
    };
  }

  private @Nullable Object union(JsonNode node, Schema union, String path) {
    if (node.isNull() && union.isNullable()) {
      return null;
    }
    MismatchException last = mismatch(node, "null", path);
    for (Schema branch : union.getTypes().stream().filter(each -> !each.isNullable()).toList()) {
      try {
        return datum(node, branch, path);
      } catch (MismatchException e) {
        last = e;
      }
    }
    throw last;
  }

  private Object record(JsonNode node, Schema schema, String path) {
    var record = new GenericData.Record(schema);
    for (Map.Entry<String, JsonNode> given : node.properties()) {
      if (schema.getField(given.getKey()) == null) {
        List<String> known = schema.getFields().stream().map(Schema.Field::name).toList();
        throw new MismatchException(path, Spelling.unknown("field", given.getKey(), known));
      }
    }
    for (Schema.Field field : schema.getFields()) {
      record.put(
          field.pos(),
          !node.has(field.name()) && field.hasDefaultValue()
              ? GenericData.get().getDefaultValue(field)
              : datum(
                  requireNonNullElse(node.get(field.name()), NullNode.getInstance()),
                  field.schema(),
                  path + "." + field.name()));
    }
    return record;
  }

  private static byte[] base64(JsonNode node, String path) {
    try {
      return Base64.getDecoder().decode(node.asText());
    } catch (IllegalArgumentException e) {
      throw mismatch(node, "Base64", path);
    }
  }

  private static MismatchException mismatch(JsonNode node, String expected, String path) {
    String found =
        node.isValueNode()
            ? Spelling.quote(node.asText())
            : node.isArray() ? "a list" : "an object";
    return new MismatchException(path, "expected " + expected + ", but found " + found);
  }
}
