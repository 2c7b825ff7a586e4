package dev.muster.trigger.format;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.IntNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.ByteString;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import com.google.protobuf.util.JsonFormat;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;

/**
 * Reads Protobuf as plain JSON. Unlike Protobuf's own mapping, it keeps the fields' names as they
 * are declared, shows defaults, and gives 64-bit numbers as numbers, so that they can be compared.
 */
final class ProtobufToJson {
  private final JsonFormat.TypeRegistry types;
  private final JsonBounds bounds = new JsonBounds();

  private ProtobufToJson(JsonFormat.TypeRegistry types) {
    this.types = types;
  }

  static JsonNode read(Descriptor type, JsonFormat.TypeRegistry types, ByteString bytes)
      throws IOException {
    return new ProtobufToJson(types).message(DynamicMessage.parseFrom(type, bytes), 0);
  }

  private JsonNode message(Message message, int depth) throws IOException {
    Descriptor type = message.getDescriptorForType();
    return switch (type.getFile().getName()) {
      case "google/protobuf/wrappers.proto" -> field(message, type.findFieldByNumber(1), depth);
      case "google/protobuf/any.proto" -> any(message, depth);
      case "google/protobuf/timestamp.proto",
          "google/protobuf/duration.proto",
          "google/protobuf/field_mask.proto",
          "google/protobuf/struct.proto" ->
          PlainJson.parse(
              bounds.count(JsonFormat.printer().omittingInsignificantWhitespace().print(message)));
      case "confluent/type/decimal.proto" -> {
        byte[] digits = ((ByteString) get(message, "value")).toByteArray();
        yield bounds.scalar(
            digits.length == 0
                ? BigDecimal.ZERO
                : new BigDecimal(new BigInteger(digits), (Integer) get(message, "scale")));
      }
      default -> fields(message, depth);
    };
  }

  private ObjectNode fields(Message message, int depth) throws IOException {
    ObjectNode json = JsonNodeFactory.instance.objectNode();
    for (FieldDescriptor field : message.getDescriptorForType().getFields()) {
      if (!field.hasPresence() || message.hasField(field) || field.hasDefaultValue()) {
        json.set(bounds.count(field.getName()), field(message, field, depth + 1));
      }
    }
    return json;
  }

  /** A message that the schema does not define stays as its type's name and its bytes. */
  private JsonNode any(Message any, int depth) throws IOException {
    String url = (String) get(any, "type_url");
    Descriptor held = types.find(url.substring(url.lastIndexOf('/') + 1));
    ByteString bytes = (ByteString) get(any, "value");
    bounds.enter(depth);
    JsonNode content =
        held == null
            ? bounds.scalar(bytes.toByteArray())
            : message(DynamicMessage.parseFrom(held, bytes), depth + 1);
    ObjectNode json = JsonNodeFactory.instance.objectNode().put("@type", bounds.count(url));
    return content instanceof ObjectNode fields && !fields.has("@type")
        ? json.setAll(fields)
        : json.set("value", content);
  }

  private JsonNode field(Message message, FieldDescriptor field, int depth) throws IOException {
    if (!field.isRepeated()) {
      return value(message.getField(field), field, depth);
    }
    bounds.enter(depth);
    ObjectNode entries = JsonNodeFactory.instance.objectNode();
    ArrayNode items = JsonNodeFactory.instance.arrayNode();
    for (Object item : (List<?>) message.getField(field)) {
      if (field.isMapField()) {
        List<FieldDescriptor> pair = field.getMessageType().getFields();
        entries.set(
            field((Message) item, pair.getFirst(), depth).asText(),
            field((Message) item, pair.getLast(), depth + 1));
      } else {
        items.add(value(item, field, depth + 1));
      }
    }
    return field.isMapField() ? entries : items;
  }

  private JsonNode value(Object value, FieldDescriptor field, int depth) throws IOException {
    bounds.enter(depth);
    return switch (field.getType()) {
      case MESSAGE, GROUP -> message((Message) value, depth);
      case UINT32, FIXED32 -> bounds.scalar(Integer.toUnsignedLong((Integer) value));
      case UINT64, FIXED64 ->
          bounds.scalar(
              (Long) value < 0 ? new BigInteger(Long.toUnsignedString((Long) value)) : value);
      case BYTES -> bounds.scalar(((ByteString) value).toByteArray());
      case ENUM -> {
        var symbol = (EnumValueDescriptor) value;
        yield symbol.getIndex() < 0
            ? IntNode.valueOf(symbol.getNumber())
            : bounds.scalar(symbol.getName());
      }
      default -> bounds.scalar(value);
    };
  }

  private static Object get(Message message, String field) {
    return message.getField(message.getDescriptorForType().findFieldByName(field));
  }
}
