package dev.muster.schemas.json;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.common.Durations;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Base64;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import org.apache.avro.Schema;
import org.apache.avro.generic.IndexedRecord;
import org.apache.avro.specific.SpecificData;
import org.jspecify.annotations.Nullable;

/** Turns a generated record into a JSON tree. */
final class JsonWriter {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private JsonWriter() {}

  static ObjectNode record(IndexedRecord record, boolean named) {
    ObjectNode object = NODES.objectNode();
    if (named) {
      object.put(Form.TYPE_KEY, record.getSchema().getName());
    }
    for (Schema.Field field : record.getSchema().getFields()) {
      Form form = Form.PLAIN.within(field);
      object.set(field.name(), value(record.get(field.pos()), field.schema(), form));
    }
    return object;
  }

  private static JsonNode value(@Nullable Object value, Schema schema, Form outer) {
    if (value == null) {
      return NODES.nullNode();
    }
    Form form = outer.within(schema);
    return switch (schema.getType()) {
      case UNION -> union(value, schema, form);
      case RECORD -> record((IndexedRecord) value, false);
      case ARRAY -> array((Collection<?>) value, schema.getElementType(), form);
      case MAP -> map((Map<?, ?>) value, schema.getValueType(), form);
      default -> scalar(value, form);
    };
  }

  private static JsonNode union(Object value, Schema union, Form form) {
    if (value instanceof IndexedRecord record) {
      return record(record, Form.namesItsRecords(union));
    }
    int branch =
        Form.namesItsRecords(union)
            ? SpecificData.get().resolveUnion(union, value)
            : union.getTypes().getFirst().isNullable() ? 1 : 0;
    return value(value, union.getTypes().get(branch), form);
  }

  private static JsonNode array(Collection<?> items, Schema element, Form form) {
    ArrayNode array = NODES.arrayNode(items.size());
    items.forEach(item -> array.add(value(item, element, form)));
    return array;
  }

  private static JsonNode map(Map<?, ?> entries, Schema element, Form form) {
    Map<String, JsonNode> sorted = new TreeMap<>();
    entries.forEach((key, item) -> sorted.put(key.toString(), value(item, element, form)));
    return NODES.objectNode().setAll(sorted);
  }

  private static JsonNode scalar(Object value, Form form) {
    return switch (value) {
      case CharSequence text when form == Form.JSON -> embedded(text.toString());
      case Long millis when form == Form.DURATION ->
          NODES.textNode(Durations.format(Duration.ofMillis(millis)));
      case Boolean flag -> NODES.booleanNode(flag);
      case Integer number -> NODES.numberNode(number);
      case Long number -> NODES.numberNode(number);
      case Float number -> NODES.numberNode(number);
      case Double number -> NODES.numberNode(number);
      case ByteBuffer bytes -> {
        byte[] copy = new byte[bytes.remaining()];
        bytes.duplicate().get(copy);
        yield NODES.textNode(Base64.getEncoder().encodeToString(copy));
      }
      default -> NODES.textNode(value.toString());
    };
  }

  /** Text that should be JSON and is not, as in a refused request, is still shown: as a string. */
  private static JsonNode embedded(String text) {
    try {
      JsonNode value = PlainJson.mapper().readTree(text);
      return value.isMissingNode() ? NODES.textNode(text) : value;
    } catch (JsonProcessingException | NumberFormatException e) {
      return NODES.textNode(text);
    }
  }
}
