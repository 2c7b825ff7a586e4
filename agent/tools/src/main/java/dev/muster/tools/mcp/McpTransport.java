package dev.muster.tools.mcp;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;

/** Carries one session's messages. Only HTTP has a place for the headers. */
public interface McpTransport extends AutoCloseable {
  /** Sends a request and returns its response. An interrupt tells the server to give it up. */
  JsonNode exchange(JsonNode request, Map<String, String> headers)
      throws McpException, InterruptedException;

  /** Sends a notification, which arrives before any later request. */
  void send(JsonNode notification, Map<String, String> headers)
      throws McpException, InterruptedException;

  /** Whether it is of use to send more. */
  boolean isOpen();

  @Override
  void close();
}
