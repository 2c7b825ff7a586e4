package dev.muster.models.schema;

import static dev.muster.models.schema.OutputFormat.below;
import static dev.muster.models.schema.OutputFormat.types;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.models.schema.OutputFormat.Rules;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Rewrites a schema for a vendor's strict mode. Objects are closed to their listed properties,
 * references are written out, and a bound that the vendor lacks becomes part of the description.
 */
final class StrictSchema {
  private static final int MOST_LEVELS = 10;
  private static final int MOST_PARTS = 5000;
  private static final int MOST_ENUM_VALUES = 1000;
  private static final int MOST_CHARS = 120_000;
  private static final int ANTHROPIC_MOST_OPTIONAL = 24;
  private static final int ANTHROPIC_MOST_UNIONS = 16;

  private static final Set<String> ANNOTATIONS =
      words(
          "title description default examples deprecated readOnly writeOnly $schema $id $comment"
              + " $defs definitions");
  private static final Set<String> SHAPE =
      words("type enum const properties required additionalProperties items");
  private static final Set<String> OPENAI_BOUNDS =
      words("minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minItems maxItems");
  private static final Set<String> OTHER_BOUNDS =
      words("minLength maxLength pattern format uniqueItems");

  private static final class Inexpressible extends Exception {
    private static final long serialVersionUID = 1L;
  }

  private final JsonNode root;
  private final Rules rules;
  private final Set<List<Object>> forcedNulls = new HashSet<>();
  private final Set<List<Object>> meantNulls = new HashSet<>();
  private int parts;
  private int enumValues;
  private int optional;
  private int unions;

  private StrictSchema(JsonNode root, Rules rules) {
    this.root = root;
    this.rules = rules;
  }

  static Optional<OutputFormat> rewrite(JsonNode original, Rules rules) {
    try {
      return Optional.of(new StrictSchema(original, rules).whole());
    } catch (Inexpressible e) {
      return Optional.empty();
    }
  }

  private OutputFormat whole() throws Inexpressible {
    ObjectNode schema = part(root, List.of(), 0);
    need(types(schema).equals(List.of("object")));
    // Alternatives may disagree on what a null in one place means.
    need(Collections.disjoint(forcedNulls, meantNulls));
    need(
        rules == Rules.OPENAI
            ? enumValues <= MOST_ENUM_VALUES && schema.toString().length() <= MOST_CHARS
            : optional <= ANTHROPIC_MOST_OPTIONAL && unions <= ANTHROPIC_MOST_UNIONS);
    return new OutputFormat(schema, Set.copyOf(forcedNulls));
  }

  /** The limits on depth and parts also end a recursive schema. */
  private ObjectNode part(JsonNode schema, List<Object> path, int depth) throws Inexpressible {
    parts++;
    need(schema.isObject() && path.size() <= MOST_LEVELS);
    need(parts <= MOST_PARTS && depth <= 4 * MOST_LEVELS);
    List<String> keywords =
        schema
            .propertyStream()
            .map(Map.Entry::getKey)
            .filter(keyword -> !ANNOTATIONS.contains(keyword) && !keyword.startsWith("x-"))
            .toList();
    ObjectNode strict = JsonNodeFactory.instance.objectNode();
    if (keywords.equals(List.of("$ref"))) {
      strict = part(References.target(root, schema), path, depth + 1);
    } else if (keywords.equals(List.of("anyOf")) || keywords.equals(List.of("oneOf"))) {
      unions++;
      for (JsonNode alternative : schema.path(keywords.getFirst())) {
        strict.withArrayProperty("anyOf").add(part(alternative, path, depth + 1));
      }
    } else {
      shape(schema, strict, path, depth);
    }
    describe(strict, schema.path("description").asText(""));
    for (String keyword : keywords) {
      if (rules == Rules.OPENAI && OPENAI_BOUNDS.contains(keyword)) {
        strict.set(keyword, schema.get(keyword));
      } else if (OPENAI_BOUNDS.contains(keyword) || OTHER_BOUNDS.contains(keyword)) {
        describe(strict, "(" + keyword + ": " + schema.get(keyword) + ")");
      } else {
        need(SHAPE.contains(keyword) || keywords.size() == 1);
      }
    }
    return strict;
  }

  private void shape(JsonNode schema, ObjectNode strict, List<Object> path, int depth)
      throws Inexpressible {
    JsonNode values =
        schema.has("const") ? strict.arrayNode().add(schema.get("const")) : schema.path("enum");
    need(values.valueStream().allMatch(JsonNode::isValueNode));
    List<String> types =
        schema.has("type")
            ? types(schema)
            : values.valueStream().map(StrictSchema::typeOf).distinct().toList();
    need(!types.isEmpty());
    if (types.size() == 1) {
      strict.put("type", types.getFirst());
    } else {
      unions++;
      types.forEach(strict.putArray("type")::add);
    }
    if (!values.isEmpty()) {
      enumValues += values.size();
      strict.set("enum", values);
    }
    if (types.contains("array")) {
      strict.set("items", part(schema.path("items"), below(path, OutputFormat.ELEMENT), depth + 1));
    }
    if (types.contains("object")) {
      properties(schema, strict, path, depth);
    }
  }

  private void properties(JsonNode schema, ObjectNode strict, List<Object> path, int depth)
      throws Inexpressible {
    JsonNode listed = schema.path("properties");
    JsonNode others = schema.path("additionalProperties");
    // Closing an object that is meant to hold keys of the model's choice would leave it empty.
    need(others.isMissingNode() ? !listed.isEmpty() : others.isBoolean() && !others.asBoolean());
    List<String> wanted = schema.path("required").valueStream().map(JsonNode::asText).toList();
    need(wanted.stream().allMatch(listed::has));
    ObjectNode properties = strict.putObject("properties");
    ArrayNode required = strict.putArray("required");
    strict.put("additionalProperties", false);
    for (Map.Entry<String, JsonNode> property : listed.properties()) {
      String name = property.getKey();
      List<Object> inner = below(path, name);
      ObjectNode value = part(property.getValue(), inner, depth + 1);
      boolean mayLack = !wanted.contains(name);
      if (allowsNull(value)) {
        meantNulls.add(inner);
      } else if (mayLack && rules == Rules.OPENAI) {
        forcedNulls.add(inner);
        ObjectNode union = strict.objectNode();
        union.putArray("anyOf").add(value).addObject().put("type", "null");
        value = union;
      }
      properties.set(name, value);
      if (mayLack && rules == Rules.ANTHROPIC) {
        optional++;
      } else {
        required.add(name);
      }
    }
  }

  private static boolean allowsNull(JsonNode strict) {
    return strict.path("anyOf").valueStream().anyMatch(StrictSchema::allowsNull)
        || (types(strict).contains("null")
            && (!strict.has("enum")
                || strict.get("enum").valueStream().anyMatch(JsonNode::isNull)));
  }

  private static String typeOf(JsonNode value) {
    return switch (value.getNodeType()) {
      case NUMBER -> "number";
      case BOOLEAN -> "boolean";
      case NULL -> "null";
      default -> "string";
    };
  }

  private static void describe(ObjectNode strict, String more) {
    if (!more.isEmpty()) {
      strict.put("description", (strict.path("description").asText("") + " " + more).strip());
    }
  }

  private static Set<String> words(String text) {
    return Set.of(text.split(" "));
  }

  private static void need(boolean holds) throws Inexpressible {
    if (!holds) {
      throw new Inexpressible();
    }
  }
}
