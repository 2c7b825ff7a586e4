package dev.muster.tools.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;

/** The parts of a request that revision 2026-07-28 repeats in HTTP headers, for gateways. */
final class McpHeaders {
  static final String VERSION = "MCP-Protocol-Version";
  static final String METHOD = "Mcp-Method";

  private static final String ENCODED = "=?base64?";

  private McpHeaders() {}

  /** {@code schema} is that of the arguments, if the request has any. */
  static Map<String, String> of(String version, String method, JsonNode params, JsonNode schema) {
    var headers = new HashMap<>(Map.of(VERSION, version, METHOD, method));
    if (params.has("name")) {
      headers.put("Mcp-Name", encoded(params.path("name").asText()));
    }
    addMarked(schema, params.path("arguments"), headers);
    return headers;
  }

  private static void addMarked(JsonNode schema, JsonNode value, Map<String, String> headers) {
    String name = schema.path("x-mcp-header").asText();
    if (name.matches("[\\w!#$%&'*+.^`|~-]+") && value.isValueNode() && !value.isNull()) {
      boolean whole = value.canConvertToExactIntegral() && value.canConvertToLong();
      headers.put("Mcp-Param-" + name, encoded(whole ? "" + value.asLong() : value.asText()));
    }
    for (Map.Entry<String, JsonNode> property : schema.path("properties").properties()) {
      addMarked(property.getValue(), value.path(property.getKey()), headers);
    }
  }

  private static String encoded(String value) {
    boolean plain =
        value.matches("[ -~]*") && value.equals(value.strip()) && !value.startsWith(ENCODED);
    return plain
        ? value
        : ENCODED + Base64.getEncoder().encodeToString(value.getBytes(UTF_8)) + "?=";
  }
}
