package dev.muster.worker.endpoint;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Effect;
import dev.muster.api.TaskContext;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.runtime.step.KeyedSteps;
import dev.muster.schemas.common.InvalidInputException;
import java.io.IOException;
import java.util.Base64;
import java.util.List;

/** The agent's tools, as an MCP server that keeps no session and answers in plain JSON. */
record ToolRoutes(TaskContext context, KeyedSteps steps) {
  private static final String WITHOUT_HANDSHAKE = "2026-07-28";
  private static final List<String> WITH_HANDSHAKE =
      List.of("2025-11-25", "2025-06-18", "2025-03-26");
  private static final int PARSE_ERROR = -32700;
  private static final int NO_SUCH_METHOD = -32601;

  void serve(ProgramExchange exchange) throws IOException {
    if (!exchange.isPost()) {
      exchange.answer(405);
      return;
    }
    ObjectNode reply = object().put("jsonrpc", "2.0");
    JsonNode request;
    try {
      request = exchange.body();
    } catch (InvalidInputException e) {
      reply
          .putNull("id")
          .putObject("error")
          .put("code", PARSE_ERROR)
          .put("message", e.getMessage());
      exchange.answer(400, reply);
      return;
    }
    if (!request.has("id")) {
      exchange.answer(202);
      return;
    }
    reply.set("id", request.get("id"));
    JsonNode params = request.path("params");
    String method = request.path("method").asText();
    switch (method) {
      case "initialize" -> reply.set("result", greeting(params));
      case "server/discover" -> reply.set("result", discovery());
      case "ping" -> reply.set("result", result());
      case "tools/list" -> reply.set("result", list());
      case "tools/call" -> reply.set("result", call(params));
      default ->
          reply
              .putObject("error")
              .put("code", NO_SUCH_METHOD)
              .put("message", "This server has only tools.");
    }
    exchange.answer(200, reply);
  }

  private static ObjectNode greeting(JsonNode params) {
    String asked = params.path("protocolVersion").asText();
    ObjectNode result =
        object()
            .put(
                "protocolVersion",
                WITH_HANDSHAKE.contains(asked) ? asked : WITH_HANDSHAKE.getFirst());
    result.putObject("capabilities").putObject("tools");
    result.putObject("serverInfo").put("name", "muster").put("version", "1");
    return result;
  }

  private static ObjectNode discovery() {
    ObjectNode result = uncached();
    result.putArray("supportedVersions").add(WITHOUT_HANDSHAKE);
    result.putObject("capabilities").putObject("tools");
    return result;
  }

  private ObjectNode list() {
    ObjectNode result = uncached();
    ArrayNode tools = result.putArray("tools");
    for (ToolSpec spec : context.tools().available()) {
      ObjectNode tool = tools.addObject().put("name", spec.name());
      tool.put("description", spec.description()).set("inputSchema", spec.input());
      tool.putObject("annotations").put("readOnlyHint", spec.effect() == Effect.NONE);
    }
    return result;
  }

  private ObjectNode call(JsonNode params) {
    JsonNode arguments = params.hasNonNull("arguments") ? params.get("arguments") : object();
    ToolResult done = steps.callTool(params.path("name").asText(), arguments);
    ObjectNode result = result().put("isError", !done.succeeded());
    ArrayNode content = result.putArray("content");
    content.addObject().put("type", "text").put("text", text(done));
    if (done.succeeded() && done.output().isObject()) {
      result.set("structuredContent", done.output());
    }
    for (ToolResult.Image image : done.images()) {
      content
          .addObject()
          .put("type", "image")
          .put("mimeType", image.mediaType())
          .put(
              "data",
              Base64.getEncoder().encodeToString(context.artifacts().get(image.reference())));
    }
    return result;
  }

  /** It goes into the program's next prompt, so a rerun must get the very same text. */
  private static String text(ToolResult result) {
    JsonNode output = result.output();
    String body = output.isNull() ? "" : output.isTextual() ? output.asText() : output.toString();
    if (result.error() != null) {
      return (result.error().cause() + "\n" + body).strip();
    }
    return body.isEmpty() ? result.summary() : body;
  }

  private static ObjectNode uncached() {
    return result().put("ttlMs", 0).put("cacheScope", "private");
  }

  private static ObjectNode result() {
    return object().put("resultType", "complete");
  }

  private static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }
}
