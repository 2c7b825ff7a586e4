package dev.muster.models.schema;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.json.PlainJson;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * An output schema in the form in which a vendor enforces it.
 *
 * @param forcedNulls the paths at which null stands for a property that was left out
 */
public record OutputFormat(ObjectNode schema, Set<List<Object>> forcedNulls) {
  /** In a path, any element of an array. */
  static final Object ELEMENT = 0;

  /** Whose rules a schema has to follow. */
  public enum Rules {
    OPENAI,
    ANTHROPIC
  }

  /** Empty if the vendor's rules would forbid something that the schema asks for. */
  public static Optional<OutputFormat> of(JsonNode original, Rules rules) {
    return StrictSchema.rewrite(original, rules);
  }

  /** An answer as the original schema expects it. */
  public String restore(String answer) {
    JsonNode value = PlainJson.parseOrText(answer);
    return dropNulls(value, List.of()) ? value.toString() : answer;
  }

  private boolean dropNulls(JsonNode value, List<Object> path) {
    boolean dropped = false;
    if (value instanceof ObjectNode object) {
      for (var property : List.copyOf(object.properties())) {
        List<Object> inner = below(path, property.getKey());
        if (property.getValue().isNull() && forcedNulls.contains(inner)) {
          object.remove(property.getKey());
          dropped = true;
        } else {
          dropped |= dropNulls(property.getValue(), inner);
        }
      }
    } else {
      for (JsonNode element : value) {
        dropped |= dropNulls(element, below(path, ELEMENT));
      }
    }
    return dropped;
  }

  static List<Object> below(List<Object> path, Object step) {
    List<Object> longer = new ArrayList<>(path);
    longer.add(step);
    return longer;
  }

  static List<String> types(JsonNode schema) {
    JsonNode type = schema.path("type");
    return type.isTextual()
        ? List.of(type.asText())
        : type.valueStream().map(JsonNode::asText).toList();
  }
}
