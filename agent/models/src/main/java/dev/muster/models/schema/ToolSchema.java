package dev.muster.models.schema;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A tool's input schema as providers take it: an object with properties at the root, and no
 * combination there. It allows all that the original allows, and perhaps more.
 */
public final class ToolSchema {
  private static final List<String> ALTERNATIVES = List.of("oneOf", "anyOf");
  private static final List<String> REFUSED_AT_ROOT =
      List.of("oneOf", "anyOf", "allOf", "enum", "const", "not", "$ref");

  private final JsonNode root;
  private final Map<String, Set<JsonNode>> properties = new LinkedHashMap<>();
  private final IdentityHashMap<JsonNode, Set<String>> visited = new IdentityHashMap<>();
  private final List<String> notes = new ArrayList<>();

  private ToolSchema(JsonNode root) {
    this.root = root;
  }

  public static ObjectNode forWire(JsonNode original) {
    ObjectNode wire =
        original.isObject() ? original.deepCopy() : JsonNodeFactory.instance.objectNode();
    if (REFUSED_AT_ROOT.stream().anyMatch(wire::has)) {
      new ToolSchema(original).flattenInto(wire);
    }
    wire.put("type", "object");
    if (!wire.has("properties")) {
      wire.putObject("properties");
      // A server that makes a grammar of the schema would otherwise allow no argument at all.
      wire.putIfAbsent("additionalProperties", wire.booleanNode(true));
    }
    giveArraysItems(wire);
    return wire;
  }

  private void flattenInto(ObjectNode wire) {
    Set<String> required = gather(root);
    wire.remove(REFUSED_AT_ROOT);
    properties.forEach(
        (name, forms) -> {
          // The root's own definition holds in every alternative.
          if (!root.path("properties").has(name)) {
            ArrayNode any = wire.arrayNode();
            forms.forEach(form -> any.add(form.<JsonNode>deepCopy()));
            wire.withObjectProperty("properties")
                .set(name, any.size() == 1 ? any.get(0) : wire.objectNode().set("anyOf", any));
          }
        });
    required.forEach(wire.putArray("required")::add);
    if (!notes.isEmpty()) {
      notes.addFirst(root.path("description").asText(""));
      wire.put("description", String.join(" ", notes).strip());
    }
  }

  /** Notes the properties of a schema and its parts, and returns those that it always requires. */
  private Set<String> gather(JsonNode schema) {
    Set<String> required = new LinkedHashSet<>();
    Set<String> known = visited.putIfAbsent(schema, required);
    if (known != null) {
      return known;
    }
    for (Map.Entry<String, JsonNode> property : schema.path("properties").properties()) {
      properties
          .computeIfAbsent(property.getKey(), name -> new LinkedHashSet<>())
          .add(property.getValue());
    }
    schema.path("required").forEach(name -> required.add(name.asText()));
    required.addAll(gather(References.target(root, schema)));
    schema.path("allOf").forEach(part -> required.addAll(gather(part)));
    for (String keyword : ALTERNATIVES) {
      List<Set<String>> each = schema.path(keyword).valueStream().map(this::gather).toList();
      each.stream()
          .flatMap(Set::stream)
          .filter(name -> each.stream().allMatch(names -> names.contains(name)))
          .toList()
          .forEach(required::add);
      if (each.stream().distinct().count() > 1) {
        List<String> sets = each.stream().map(Object::toString).distinct().toList();
        notes.add("Give the arguments " + String.join(" or ", sets) + ".");
      }
    }
    return required;
  }

  /** OpenAI refuses an array that does not say what it holds. */
  private static void giveArraysItems(JsonNode schema) {
    if (schema instanceof ObjectNode object) {
      if (OutputFormat.types(object).contains("array") && !object.has("items")) {
        object.putObject("items");
      }
      List.of("items", "additionalProperties").forEach(key -> giveArraysItems(object.path(key)));
      List.of("properties", "$defs", "definitions", "anyOf", "oneOf", "allOf", "prefixItems")
          .forEach(key -> object.path(key).forEach(ToolSchema::giveArraysItems));
    }
  }
}
