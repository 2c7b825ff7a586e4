package dev.muster.schemas.json;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.common.Durations;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/** Checks a JSON tree against a schema and turns it into Avro binary. */
enum JsonReader {
  STRICT,
  TOLERANT;

  byte[] toBinary(JsonNode tree, Schema schema) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      new GenericDatumWriter<>(schema)
          .write(record(tree, schema, ""), EncoderFactory.get().directBinaryEncoder(bytes, null));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  private @Nullable Object value(JsonNode node, Schema schema, Form outer, String path) {
    Form form = outer.within(schema);
    return switch (schema.getType()) {
      case UNION -> union(node, schema, form, path);
      case RECORD -> record(node, schema, path);
      case ARRAY -> array(node, schema.getElementType(), form, path);
      case MAP -> map(node, schema.getValueType(), form, path);
      case ENUM -> symbol(node, schema, path);
      default -> {
        try {
          yield scalar(node, schema, form);
        } catch (IllegalArgumentException e) {
          throw problem(path, String.valueOf(e.getMessage()));
        }
      }
    };
  }

  private Object record(JsonNode node, Schema schema, String path) {
    if (!node.isObject()) {
      throw problem(path, expected("keys and values", node));
    }
    if (this == STRICT) {
      refuseUnknownKeys(node, schema, path);
    }
    GenericData.Record record = new GenericData.Record(schema);
    for (Schema.Field field : schema.getFields()) {
      record.put(field.pos(), field(node.path(field.name()), field, path));
    }
    return record;
  }

  private static void refuseUnknownKeys(JsonNode node, Schema schema, String path) {
    for (Map.Entry<String, JsonNode> given : node.properties()) {
      if (schema.getField(given.getKey()) == null) {
        List<String> known = schema.getFields().stream().map(Schema.Field::name).toList();
        throw problem(path, Spelling.unknown("key", given.getKey(), known));
      }
    }
  }

  private @Nullable Object field(JsonNode node, Schema.Field field, String path) {
    Schema schema = field.schema();
    Form form = Form.PLAIN.within(field).within(schema);
    if (node.isNull() && schema.isNullable()) {
      return null;
    }
    boolean nullIsValue = form == Form.JSON && schema.getType() == Schema.Type.STRING;
    if (!node.isMissingNode() && (!node.isNull() || nullIsValue)) {
      return value(node, schema, form, child(path, field.name()));
    }
    if (field.hasDefaultValue()) {
      return GenericData.get().getDefaultValue(field);
    }
    if (schema.isNullable()) {
      return null;
    }
    throw problem(path, "the key '" + field.name() + "' is required");
  }

  private @Nullable Object union(JsonNode node, Schema union, Form form, String path) {
    if (node.isNull() && union.isNullable()) {
      return null;
    }
    if (!Form.namesItsRecords(union)) {
      Schema first = union.getTypes().getFirst();
      return value(node, first.isNullable() ? union.getTypes().getLast() : first, form, path);
    }
    List<Schema> branches = union.getTypes().stream().filter(b -> !b.isNullable()).toList();
    String name = node.path(Form.TYPE_KEY).asText();
    for (Schema branch : branches) {
      if (node instanceof ObjectNode object && branch.getName().equals(name)) {
        return record(object.deepCopy().without(Form.TYPE_KEY), branch, path);
      }
      if (holds(branch, node)) {
        return value(node, branch, form, path);
      }
    }
    List<String> names = branches.stream().map(Schema::getName).toList();
    throw problem(path, Spelling.unknown(Form.TYPE_KEY, name, names));
  }

  private static boolean holds(Schema branch, JsonNode node) {
    return switch (branch.getType()) {
      case STRING, ENUM, BYTES -> node.isTextual();
      case INT, LONG -> node.isIntegralNumber();
      case FLOAT, DOUBLE -> node.isNumber();
      case BOOLEAN -> node.isBoolean();
      case ARRAY -> node.isArray();
      case MAP -> node.isObject();
      default -> false;
    };
  }

  private Object array(JsonNode node, Schema element, Form form, String path) {
    if (!node.isArray()) {
      throw problem(path, expected("a list", node));
    }
    List<@Nullable Object> items = new ArrayList<>(node.size());
    for (int i = 0; i < node.size(); i++) {
      items.add(value(node.get(i), element, form, path + "[" + i + "]"));
    }
    return items;
  }

  private Object map(JsonNode node, Schema element, Form form, String path) {
    if (!node.isObject()) {
      throw problem(path, expected("keys and values", node));
    }
    Map<String, @Nullable Object> entries = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> entry : node.properties()) {
      String key = entry.getKey();
      entries.put(key, value(entry.getValue(), element, form, child(path, key)));
    }
    return entries;
  }

  private Object symbol(JsonNode node, Schema schema, String path) {
    String symbol = node.asText().strip().toUpperCase(Locale.ROOT).replace('-', '_');
    String fallback = schema.getEnumDefault();
    if (schema.hasEnumSymbol(symbol)) {
      return new GenericData.EnumSymbol(schema, symbol);
    }
    if (this == TOLERANT && fallback != null) {
      return new GenericData.EnumSymbol(schema, fallback);
    }
    List<String> known =
        schema.getEnumSymbols().stream()
            .filter(each -> !each.equals(fallback))
            .map(each -> each.toLowerCase(Locale.ROOT))
            .toList();
    throw problem(path, Spelling.unknown("value", node.asText(), known));
  }

  private static Object scalar(JsonNode node, Schema schema, Form form) {
    return switch (schema.getType()) {
      case STRING -> form == Form.JSON ? node.toString() : text(node);
      case BYTES -> ByteBuffer.wrap(Base64.getDecoder().decode(text(node)));
      case BOOLEAN -> require(node.isBoolean(), "true or false", node).booleanValue();
      case INT -> require(isWhole(node) && node.canConvertToInt(), "a whole number", node).asInt();
      case LONG -> longValue(node, schema, form);
      case FLOAT -> (float) doubleValue(node);
      case DOUBLE -> doubleValue(node);
      default -> throw new IllegalStateException("plain JSON has no form for " + schema);
    };
  }

  private static String text(JsonNode node) {
    // YAML reads 007 and 1.10 as numbers, so turning one back into text could change it.
    boolean unquoted = node.isNumber() || node.isBoolean();
    return require(
            node.isTextual(),
            unquoted ? "text (put it in quotes, and give a duration a unit)" : "text",
            node)
        .asText();
  }

  private static long longValue(JsonNode node, Schema schema, Form form) {
    if (form == Form.DURATION) {
      return Durations.parse(require(node.isValueNode(), "a duration", node).asText()).toMillis();
    }
    if (schema.getLogicalType() instanceof LogicalTypes.TimestampMillis) {
      try {
        return OffsetDateTime.parse(node.asText()).toInstant().toEpochMilli();
      } catch (DateTimeParseException | ArithmeticException e) {
        throw new InvalidInputException(expected("a time like 2026-01-31T09:00:00Z", node), e);
      }
    }
    return require(isWhole(node) && node.canConvertToLong(), "a whole number", node).asLong();
  }

  private static double doubleValue(JsonNode node) {
    return require(node.isNumber() && Double.isFinite(node.asDouble()), "a number", node)
        .asDouble();
  }

  private static boolean isWhole(JsonNode node) {
    return node.isNumber() && node.canConvertToExactIntegral();
  }

  private static JsonNode require(boolean fits, String what, JsonNode node) {
    if (!fits) {
      throw new InvalidInputException(expected(what, node));
    }
    return node;
  }

  private static String expected(String what, JsonNode node) {
    String found =
        switch (node.getNodeType()) {
          case OBJECT -> "keys and values";
          case ARRAY -> "a list";
          case NULL, MISSING -> "nothing";
          case STRING -> "the text " + Spelling.quote(node.asText());
          default -> Spelling.quote(node.asText());
        };
    return "expected " + what + ", but found " + found;
  }

  private static String child(String path, String key) {
    return path.isEmpty() ? key : path + "." + key;
  }

  private static InvalidInputException problem(String path, String message) {
    return new InvalidInputException(path.isEmpty() ? message : path + ": " + message);
  }
}
