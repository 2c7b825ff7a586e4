package dev.muster.tools;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.ArtifactStore;
import dev.muster.api.ToolResult;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;

/** Reads the result of an MCP call. Its binary parts go to the artifact store. */
final class McpResult {
  /** The field of a structured output that has the rest of the result. */
  private static final String REST = "_content";

  private final ArtifactStore artifacts;
  private final List<ToolResult.Image> images = new ArrayList<>();

  /** What stands for each stored part, by its Base64. */
  private final Map<String, String> stored = new HashMap<>();

  private McpResult(ArtifactStore artifacts) {
    this.artifacts = artifacts;
  }

  static ToolResult read(
      String tool, JsonNode reply, ArtifactStore artifacts, UnaryOperator<String> hideSecrets) {
    var reader = new McpResult(artifacts);
    List<String> parts = reply.path("content").valueStream().map(reader::text).toList();
    JsonNode output =
        reply.hasNonNull("structuredContent")
            ? PlainJson.parseOrText(
                hideSecrets.apply(reader.structured(reply.path("structuredContent"), parts)))
            : TextNode.valueOf(hideSecrets.apply(String.join("\n", parts)));
    ToolResult result =
        reply.path("isError").asBoolean()
            ? ToolResult.failure(ErrorClass.SEMANTIC, "tool_error", tool + " failed")
                .withOutput(output)
            : ToolResult.of(tool + " succeeded", output);
    for (ToolResult.Image image : reader.images) {
      result = result.withImage(image.mediaType(), image.reference());
    }
    return result;
  }

  /** The value as JSON, with the parts that do not merely repeat it or a piece of it. */
  private String structured(JsonNode value, List<String> parts) {
    var pieces = new HashSet<JsonNode>();
    collect(value, pieces);
    List<String> rest =
        parts.stream()
            .filter(part -> !pieces.contains(TextNode.valueOf(part)))
            .filter(part -> !pieces.contains(PlainJson.parseOrText(part)))
            .toList();
    JsonNode whole = value;
    if (!rest.isEmpty()) {
      ObjectNode fields =
          value instanceof ObjectNode object && !object.has(REST)
              ? object
              : PlainJson.mapper().createObjectNode().set("result", value);
      whole = fields.put(REST, String.join("\n", rest));
    }
    String json = whole.toString();
    for (Map.Entry<String, String> part : stored.entrySet()) {
      json = json.replace(quoted(part.getKey()), quoted(part.getValue()));
    }
    return json;
  }

  private static String quoted(String text) {
    return TextNode.valueOf(text).toString();
  }

  private static void collect(JsonNode value, Set<JsonNode> pieces) {
    pieces.add(value);
    value.forEach(child -> collect(child, pieces));
  }

  private String text(JsonNode part) {
    JsonNode resource = part.path("resource");
    return switch (part.path("type").asText()) {
      case "text" -> part.path("text").asText();
      case "image", "audio" -> store(part, "data");
      case "resource_link" -> "[resource " + part.path("uri").asText() + "]";
      case "resource" ->
          resource.has("blob") ? store(resource, "blob") : resource.path("text").asText();
      default -> "[content of an unknown kind]";
    };
  }

  private String store(JsonNode part, String field) {
    String type = part.path("mimeType").asText("application/octet-stream");
    String base64 = part.path(field).asText();
    byte[] bytes;
    try {
      bytes = Base64.getMimeDecoder().decode(base64);
    } catch (IllegalArgumentException e) {
      return "[" + type + ", which is not valid Base64]";
    }
    if (bytes.length == 0) {
      return "[" + type + ", which is empty]";
    }
    String reference = artifacts.put(bytes);
    if (type.startsWith("image/")) {
      images.add(new ToolResult.Image(type, reference));
    }
    String mark = "[" + type + ", stored as " + reference + "]";
    stored.put(base64, mark);
    return mark;
  }
}
