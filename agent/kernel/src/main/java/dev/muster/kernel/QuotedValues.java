package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.json.PlainJson;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Models often send an object, a list or a number as a string of JSON. This takes the value that
 * such a string holds, wherever the schema asks for that type and has no place for a string.
 */
final class QuotedValues {
  private static final List<String> COMBINERS = List.of("anyOf", "oneOf", "allOf");

  private final JsonNode root;

  private QuotedValues(JsonNode root) {
    this.root = root;
  }

  static JsonNode unquote(JsonNode schema, JsonNode value) {
    return new QuotedValues(schema).unquote(List.of(schema), value.deepCopy());
  }

  private JsonNode unquote(List<JsonNode> schemas, JsonNode given) {
    List<JsonNode> forms = forms(schemas);
    JsonNode value = given.isTextual() ? read(given, forms) : given;
    if (value instanceof ObjectNode object) {
      for (var field : object.properties()) {
        field.setValue(
            unquote(each(forms, form -> ofProperty(form, field.getKey())), field.getValue()));
      }
    } else if (value instanceof ArrayNode array) {
      for (int i = 0; i < array.size(); i++) {
        int index = i;
        array.set(i, unquote(each(forms, form -> ofItem(form, index)), array.get(i)));
      }
    }
    return value;
  }

  private static JsonNode read(JsonNode text, List<JsonNode> forms) {
    List<String> types = forms.stream().flatMap(QuotedValues::types).toList();
    if (types.isEmpty() || types.contains("string")) {
      return text;
    }
    JsonNode held = PlainJson.parseOrText(text.asText());
    boolean wanted =
        switch (held.getNodeType()) {
          case OBJECT -> types.contains("object");
          case ARRAY -> types.contains("array");
          case BOOLEAN -> types.contains("boolean");
          case NUMBER -> types.contains("number") || types.contains("integer");
          default -> false;
        };
    return wanted ? held : text;
  }

  private static Stream<String> types(JsonNode form) {
    JsonNode type = form.path("type");
    if (!type.isMissingNode()) {
      return type.isArray() ? Json.strings(type).stream() : Stream.of(type.asText());
    }
    if (form.path("const").isTextual()
        || form.path("enum").valueStream().anyMatch(JsonNode::isTextual)) {
      return Stream.of("string");
    }
    return form.has("properties") ? Stream.of("object") : Stream.empty();
  }

  /** The schemas, and all that they refer to or combine, each once. */
  private List<JsonNode> forms(List<JsonNode> schemas) {
    Set<JsonNode> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    List<JsonNode> open = new ArrayList<>(schemas);
    while (!open.isEmpty()) {
      JsonNode form = open.removeLast();
      if (form.isObject() && seen.add(form)) {
        String reference = form.path("$ref").asText();
        if (reference.equals("#") || reference.startsWith("#/")) {
          open.add(root.at(reference.substring(1)));
        }
        COMBINERS.forEach(combiner -> form.path(combiner).forEach(open::add));
      }
    }
    return List.copyOf(seen);
  }

  private static JsonNode ofProperty(JsonNode form, String name) {
    JsonNode declared = form.path("properties").path(name);
    return declared.isMissingNode() ? form.path("additionalProperties") : declared;
  }

  private static JsonNode ofItem(JsonNode form, int index) {
    JsonNode positional = form.path("prefixItems").path(index);
    return positional.isMissingNode() ? form.path("items") : positional;
  }

  private static List<JsonNode> each(List<JsonNode> forms, Function<JsonNode, JsonNode> part) {
    return forms.stream().map(part).toList();
  }
}
