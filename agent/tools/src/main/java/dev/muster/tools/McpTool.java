package dev.muster.tools;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Effect;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.config.ConfigNode;
import dev.muster.runtime.trace.Traced;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.tools.mcp.McpException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One tool of an MCP server. */
record McpTool(McpServer server, String remoteName, ToolSpec spec) implements Tool {
  static final String SEPARATOR = "__";
  private static final int NAME_LENGTH = 64;
  private static final int HASH_LENGTH = 8;

  /** Declares a server's tools, under names that every model provider accepts. */
  static List<Tool> all(McpServer server, List<JsonNode> offered, ConfigNode node) {
    List<String> names = offered.stream().map(tool -> tool.path("name").asText()).toList();
    for (String name : node.get("tools").entries().keySet()) {
      if (!names.contains(name)) {
        throw node.get("tools").error(Spelling.unknown("tool", name, names));
      }
    }
    boolean trusted = node.get("trust_annotations").as(Boolean.class, false);
    ToolSettings defaults = ToolSettings.read(node.get("defaults"));
    var tools = new ArrayList<Tool>();
    for (JsonNode tool : offered) {
      String name = tool.path("name").asText();
      JsonNode hints = tool.path("annotations");
      ToolSpec spec =
          ToolSettings.read(node.get("tools").get(name))
              .declare(
                  localName(server.name(), name),
                  tool.path("description").asText(name),
                  builder -> {
                    if (tool.path("inputSchema").isObject()) {
                      builder.input(tool.path("inputSchema"));
                    }
                    if (trusted && hints.isObject()) {
                      builder.effect(
                          hints.path("readOnlyHint").booleanValue()
                              ? Effect.NONE
                              : Effect.EXTERNAL);
                      builder.idempotent(hints.path("idempotentHint").booleanValue());
                    }
                    defaults.apply(builder);
                  });
      tools.add(new McpTool(server, name, spec));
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
    Map<String, String> meta = new HashMap<>(Traced.asFields());
    meta.put("dev.muster/idempotency-key", call.idempotencyKey());
    try {
      JsonNode reply = server.call(remoteName, call.arguments(), spec.input(), meta);
      return McpResult.read(spec.name(), reply, call.artifacts(), server::hideSecrets);
    } catch (McpException e) {
      String cause = server.hideSecrets("MCP server " + server.name() + ": " + e.getMessage());
      return e.mayHaveRun() && !spec.repeatable()
          ? ToolResult.failure(ErrorClass.CRASHED, ToolError.OUTCOME_UNKNOWN, cause)
          : ToolResult.failure(e.toToolError(cause));
    }
  }
}
