package dev.muster.worker.tool;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.ArtifactStore;
import dev.muster.api.Effect;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.worker.config.ConfigNode;
import dev.muster.worker.trace.Traced;
import io.modelcontextprotocol.spec.McpError;
import io.modelcontextprotocol.spec.McpSchema;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

/** One tool of an MCP server. */
record McpTool(McpServer server, String remoteName, ToolSpec spec) implements Tool {
  static final String SEPARATOR = "__";
  private static final int NAME_LENGTH = 64;
  private static final int HASH_LENGTH = 8;
  private static final TypeReference<Map<String, Object>> ARGUMENTS = new TypeReference<>() {};

  /** Declares a server's tools, under names that every model provider accepts. */
  static List<Tool> all(McpServer server, List<McpSchema.Tool> offered, ConfigNode node) {
    List<String> names = offered.stream().map(McpSchema.Tool::name).toList();
    for (String name : node.get("tools").entries().keySet()) {
      if (!names.contains(name)) {
        throw node.get("tools").error(Spelling.unknown("tool", name, names));
      }
    }
    boolean trusted = node.get("trust_annotations").as(Boolean.class, false);
    ToolSettings defaults = ToolSettings.read(node.get("defaults"));
    var tools = new ArrayList<Tool>();
    for (McpSchema.Tool tool : offered) {
      ToolSpec spec =
          ToolSettings.read(node.get("tools").get(tool.name()))
              .declare(
                  localName(server.name(), tool.name()),
                  Objects.requireNonNullElse(tool.description(), tool.name()),
                  builder -> {
                    builder.input(PlainJson.mapper().valueToTree(tool.inputSchema()));
                    if (trusted && tool.annotations() != null) {
                      builder.effect(
                          Boolean.TRUE.equals(tool.annotations().readOnlyHint())
                              ? Effect.NONE
                              : Effect.EXTERNAL);
                      builder.idempotent(Boolean.TRUE.equals(tool.annotations().idempotentHint()));
                    }
                    defaults.apply(builder);
                  });
      tools.add(new McpTool(server, tool.name(), spec));
    }
    return tools;
  }

  /** A name that had to change ends in a hash of the original, so that no two become one. */
  static String localName(String server, String tool) {
    String exact = server + SEPARATOR + tool;
    String safe = exact.replaceAll("[^A-Za-z0-9_-]", "_");
    if (safe.equals(exact) && safe.length() <= NAME_LENGTH) {
      return safe;
    }
    String hash = Hashes.sha256(exact);
    return safe.substring(0, Math.min(safe.length(), NAME_LENGTH - HASH_LENGTH - 1))
        + "_"
        + hash.substring(hash.length() - HASH_LENGTH);
  }

  @Override
  public ToolResult call(ToolCall call) throws InterruptedException {
    McpServer.Link link;
    try {
      link = server.connect();
    } catch (IOException | McpError e) {
      return failure(ErrorClass.TRANSIENT, "server_unavailable", e);
    }
    Map<String, Object> meta = new HashMap<>(Traced.asFields());
    meta.put("dev.muster/idempotency-key", call.idempotencyKey());
    var request =
        new McpSchema.CallToolRequest(
            remoteName, PlainJson.mapper().convertValue(call.arguments(), ARGUMENTS), meta);
    try {
      return result(server.await(link, link.client().callTool(request)), call.artifacts());
    } catch (McpError e) {
      return switch (e.getJsonRpcError().code()) {
        case McpSchema.ErrorCodes.INVALID_PARAMS ->
            failure(ErrorClass.BAD_ARGUMENTS, ToolError.INVALID_ARGUMENTS, e);
        case McpSchema.ErrorCodes.METHOD_NOT_FOUND ->
            failure(ErrorClass.MISSING_TOOL, ToolError.UNKNOWN_TOOL, e);
        default ->
            failure(
                ErrorClass.SEMANTIC,
                spec.repeatable() ? "server_error" : ToolError.OUTCOME_UNKNOWN,
                e);
      };
    } catch (IOException e) {
      return spec.repeatable()
          ? failure(ErrorClass.TRANSIENT, "server_unavailable", e)
          : failure(ErrorClass.CRASHED, ToolError.OUTCOME_UNKNOWN, e);
    }
  }

  private ToolResult result(McpSchema.CallToolResult reply, ArtifactStore artifacts) {
    String text =
        server.hideSecrets(
            reply.content().stream()
                .map(part -> text(part, artifacts))
                .collect(Collectors.joining("\n")));
    if (Boolean.TRUE.equals(reply.isError())) {
      return ToolResult.failure(ErrorClass.SEMANTIC, "tool_error", spec.name() + " failed")
          .withOutput(TextNode.valueOf(text));
    }
    JsonNode output =
        reply.structuredContent() == null
            ? TextNode.valueOf(text)
            : PlainJson.parse(
                server.hideSecrets(
                    PlainJson.mapper().valueToTree(reply.structuredContent()).toString()));
    return ToolResult.of(spec.name() + " succeeded", output);
  }

  private static String text(McpSchema.Content part, ArtifactStore artifacts) {
    return switch (part) {
      case McpSchema.TextContent text -> text.text();
      case McpSchema.ImageContent image -> stored(image.mimeType(), image.data(), artifacts);
      case McpSchema.AudioContent audio -> stored(audio.mimeType(), audio.data(), artifacts);
      case McpSchema.ResourceLink link -> "[resource " + link.uri() + "]";
      case McpSchema.EmbeddedResource embedded
          when embedded.resource() instanceof McpSchema.TextResourceContents text ->
          text.text();
      case McpSchema.EmbeddedResource embedded
          when embedded.resource() instanceof McpSchema.BlobResourceContents blob ->
          stored(blob.mimeType(), blob.blob(), artifacts);
      default -> "[content of an unknown kind]";
    };
  }

  private static String stored(String type, String base64, ArtifactStore artifacts) {
    return "["
        + type
        + ", stored as "
        + artifacts.put(Base64.getMimeDecoder().decode(base64))
        + "]";
  }

  private ToolResult failure(ErrorClass errorClass, String code, Exception cause) {
    return ToolResult.failure(
        errorClass,
        code,
        server.hideSecrets("MCP server " + server.name() + ": " + cause.getMessage()));
  }
}
