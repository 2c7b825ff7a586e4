package dev.muster.runtime.step;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.schemas.common.Hashes;

/** Names a call by what it means: order, padding, nulls and undeclared keys make no difference. */
public final class CallFingerprint {
  private CallFingerprint() {}

  public static String of(String tool, JsonNode inputSchema, JsonNode arguments) {
    JsonNode declared = inputSchema.path("properties");
    boolean closed = !declared.isEmpty() && !inputSchema.has("additionalProperties");
    ObjectNode meant = JsonNodeFactory.instance.objectNode();
    arguments.forEachEntry(
        (key, value) -> {
          if (!closed || declared.has(key)) {
            meant.set(key, value);
          }
        });
    return Hashes.sha256(tool + normalized(meant));
  }

  private static String normalized(JsonNode value) {
    return switch (value.getNodeType()) {
      case OBJECT ->
          value
              .propertyStream()
              .filter(field -> !field.getValue().isNull())
              .map(field -> TextNode.valueOf(field.getKey()) + normalized(field.getValue()))
              .sorted()
              .collect(joining(",", "{", "}"));
      case ARRAY ->
          value.valueStream().map(CallFingerprint::normalized).collect(joining(",", "[", "]"));
      case STRING -> TextNode.valueOf(value.asText().strip()).toString();
      case NUMBER -> value.asText().replaceFirst("(\\.\\d*[1-9])0+$|\\.0+$", "$1");
      default -> value.toString();
    };
  }
}
