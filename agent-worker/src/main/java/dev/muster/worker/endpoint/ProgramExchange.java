package dev.muster.worker.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One request of a program, and its reply. A program that has gone is no error. */
final class ProgramExchange {
  private static final int MAX_REQUEST_BYTES = 32 << 20;

  private final HttpExchange exchange;
  private int eventsSent;

  ProgramExchange(HttpExchange exchange) {
    this.exchange = exchange;
  }

  boolean isPost() {
    return exchange.getRequestMethod().equals("POST");
  }

  @Nullable String header(String name) {
    return exchange.getRequestHeaders().getFirst(name);
  }

  Stream<String> keys() {
    return Stream.of(header("Authorization"), header("x-api-key"))
        .filter(Objects::nonNull)
        .map(value -> value.replaceFirst("(?i)^Bearer ", ""));
  }

  ObjectNode body() throws IOException {
    byte[] bytes = exchange.getRequestBody().readNBytes(MAX_REQUEST_BYTES + 1);
    if (bytes.length > MAX_REQUEST_BYTES) {
      throw new InvalidInputException(
          "A request has at most " + (MAX_REQUEST_BYTES >> 20) + " MiB.");
    }
    if (PlainJson.parse(new String(bytes, UTF_8)) instanceof ObjectNode object) {
      return object;
    }
    throw new InvalidInputException("The body must be a JSON object.");
  }

  void answer(int status) throws IOException {
    exchange.sendResponseHeaders(status, -1);
  }

  void answer(int status, JsonNode body) throws IOException {
    byte[] bytes = body.toString().getBytes(UTF_8);
    exchange.getResponseHeaders().set("Content-Type", "application/json");
    exchange.sendResponseHeaders(status, bytes.length);
    exchange.getResponseBody().write(bytes);
  }

  /** An error that OpenAI's and Anthropic's SDKs both read, and do not retry. */
  void refuse(int status, String code, String message) throws IOException {
    ObjectNode body = JsonNodeFactory.instance.objectNode().put("type", "error");
    body.putObject("error").put("type", code).put("code", code).put("message", message);
    exchange.getResponseHeaders().set("x-should-retry", "false");
    answer(status, body);
  }

  int eventsSent() {
    return eventsSent;
  }

  /** The call is paid for whether or not the program still listens, so it goes on either way. */
  void sendEvent(String frame) {
    try {
      if (eventsSent++ == 0) {
        exchange.getResponseHeaders().set("Content-Type", "text/event-stream");
        exchange.sendResponseHeaders(200, 0);
      }
      exchange.getResponseBody().write(frame.getBytes(UTF_8));
      exchange.getResponseBody().flush();
    } catch (IOException ignored) {
      // The reply still reaches the journal.
    }
  }
}
