package dev.muster.schemas.routes;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.wire.AvroBinary;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.avro.JsonProperties;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecord;

/** JSON Schemas of the plain JSON form of Avro records, so that the contracts are written once. */
final class Shapes {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private final Map<String, ObjectNode> components = new TreeMap<>();

  static ObjectNode typed(String type) {
    return NODES.objectNode().put("type", type);
  }

  /** An object whose properties are given as {@code name:type}. */
  static ObjectNode object(List<String> properties) {
    ObjectNode object = typed("object");
    for (String property : properties) {
      String[] parts = property.split(":", -1);
      object.withObjectProperty("properties").set(parts[0], typed(parts[1]));
    }
    return object;
  }

  ObjectNode of(BodyType body) {
    return switch (body) {
      case BodyType.Whole whole -> of(whole.type());
      case BodyType.Binary bytes -> typed("string").put("format", "binary");
      case BodyType.Partial part -> {
        ObjectNode record = record(AvroBinary.of(part.type()).schema(), part.keys());
        if (!part.required().isEmpty()) {
          part.required().forEach(record.putArray("required")::add);
        }
        yield record;
      }
      case BodyType.Listing list -> {
        ObjectNode page = typed("object");
        ObjectNode properties = page.putObject("properties");
        properties.putObject("next").putArray("type").add("string").add("null");
        properties.set(list.field(), typed("array").set("items", of(list.type())));
        page.putArray("required").add(list.field()).add("next");
        yield page;
      }
      case BodyType.Properties properties -> {
        ObjectNode object = object(properties.plain());
        properties
            .records()
            .forEach(
                (name, type) ->
                    object
                        .withObjectProperty("properties")
                        .set(name, anyOf(List.of(of(type), typed("null")))));
        yield object;
      }
      case BodyType.EventData events ->
          typed("string")
              .set("x-event-data", anyOf(events.types().stream().map(this::of).toList()));
    };
  }

  private ObjectNode of(Class<? extends SpecificRecord> type) {
    return shape(AvroBinary.of(type).schema());
  }

  private static ObjectNode anyOf(List<ObjectNode> choices) {
    return choices.size() == 1
        ? choices.getFirst()
        : NODES.objectNode().set("anyOf", NODES.arrayNode().addAll(choices));
  }

  /** Every named type that has been referred to so far. */
  Map<String, ObjectNode> components() {
    return components;
  }

  private ObjectNode shape(Schema schema) {
    if (isMarked(schema, "json")) {
      return NODES.objectNode();
    }
    return switch (schema.getType()) {
      case RECORD, ENUM -> reference(schema);
      case UNION -> union(schema);
      case ARRAY -> typed("array").set("items", shape(schema.getElementType()));
      case MAP -> typed("object").set("additionalProperties", shape(schema.getValueType()));
      case BYTES, FIXED -> typed("string").put("contentEncoding", "base64");
      case INT, LONG -> whole(schema);
      case FLOAT, DOUBLE -> typed("number");
      case STRING, BOOLEAN, NULL -> typed(schema.getType().getName());
    };
  }

  private static ObjectNode whole(Schema schema) {
    if (schema.getLogicalType() instanceof LogicalTypes.TimestampMillis) {
      return typed("string").put("format", "date-time");
    }
    return typed(isMarked(schema, "duration") ? "string" : "integer");
  }

  private ObjectNode union(Schema union) {
    boolean namesItsRecords = union.getTypes().size() > (union.isNullable() ? 2 : 1);
    ObjectNode shape = NODES.objectNode();
    ArrayNode branches = shape.putArray("anyOf");
    for (Schema branch : union.getTypes()) {
      ObjectNode option = shape(branch);
      if (namesItsRecords && branch.getType() == Schema.Type.RECORD) {
        option.putObject("properties").putObject("type").put("const", branch.getName());
        option.putArray("required").add("type");
      }
      branches.add(option);
    }
    return shape;
  }

  private ObjectNode reference(Schema schema) {
    String name = schema.getFullName().replaceFirst("^dev\\.muster\\.schemas\\.", "");
    if (!components.containsKey(name)) {
      // Entered before it is filled, in case the type refers to itself.
      ObjectNode component = NODES.objectNode().put("description", String.valueOf(schema.getDoc()));
      components.put(name, component);
      if (schema.getType() == Schema.Type.ENUM) {
        schema.getEnumSymbols().forEach(component.put("type", "string").putArray("enum")::add);
      } else {
        component.setAll(record(schema, List.of()));
      }
    }
    return NODES.objectNode().put("$ref", "#/components/schemas/" + name);
  }

  private ObjectNode record(Schema schema, List<String> only) {
    ObjectNode record = typed("object");
    for (Schema.Field field : schema.getFields()) {
      if (!only.isEmpty() && !only.contains(field.name())) {
        continue;
      }
      record
          .withObjectProperty("properties")
          .set(field.name(), field(field).put("description", String.valueOf(field.doc())));
      if (!field.hasDefaultValue() && !field.schema().isNullable()) {
        record.withArrayProperty("required").add(field.name());
      }
    }
    return record;
  }

  private ObjectNode field(Schema.Field field) {
    if (isMarked(field, "duration")) {
      ObjectNode text = NODES.objectNode();
      text.putArray("type").add("string").add("null");
      return text;
    }
    return isMarked(field, "json") ? NODES.objectNode() : shape(field.schema());
  }

  private static boolean isMarked(JsonProperties part, String mark) {
    return Boolean.TRUE.equals(part.getObjectProp(mark));
  }
}
