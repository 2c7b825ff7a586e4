package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;

/**
 * A chat completions server that makes the calls which a task's own input lists, one a turn, as in
 * {@code input: {calls: [{probe: {}}, {report: {...}}]}}. In arguments, {@code LAST} stands for the
 * evidence id of the latest result, and {@code "SELF"} for the whole input.
 */
final class DictatedModel implements AutoCloseable {
  private static final Pattern INPUT = Pattern.compile("(?m)^Input: (.*)$");
  private static final Pattern EVIDENCE = Pattern.compile("^\\[(#\\d+)]");

  /** What every answer is counted as. */
  static final int TOKENS_PER_ANSWER = 1100;

  private final HttpServer server;
  private final AtomicInteger answers = new AtomicInteger();
  private final BooleanSupplier admits;

  DictatedModel() throws IOException {
    this(() -> true);
  }

  /** A request that is not admitted is told to come back in a second. */
  DictatedModel(BooleanSupplier admits) throws IOException {
    this.admits = admits;
    server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
    server.createContext("/", this::answer);
    server.start();
  }

  String baseUrl() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/v1";
  }

  int answers() {
    return answers.get();
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      JsonNode messages = PlainJson.mapper().readTree(exchange.getRequestBody()).path("messages");
      if (!admits.getAsBoolean()) {
        exchange.getResponseHeaders().set("Retry-After", "1");
        exchange.sendResponseHeaders(429, -1);
        return;
      }
      answers.incrementAndGet();
      List<String> results = contents(messages, "tool");
      String input =
          INPUT
              .matcher(contents(messages, "user").getFirst())
              .results()
              .findFirst()
              .orElseThrow()
              .group(1);
      JsonNode calls = PlainJson.parse(input).path("calls");
      // When the list runs out, the last call is made again.
      var call =
          calls.path(Math.min(results.size(), calls.size() - 1)).properties().iterator().next();
      String last =
          results.reversed().stream()
              .flatMap(result -> EVIDENCE.matcher(result).results())
              .map(found -> found.group(1))
              .findFirst()
              .orElse("LAST");

      ObjectNode reply = PlainJson.mapper().createObjectNode();
      reply.putObject("usage").put("prompt_tokens", 1000).put("completion_tokens", 100);
      reply
          .putArray("choices")
          .addObject()
          .put("finish_reason", "tool_calls")
          .putObject("message")
          .put("role", "assistant")
          .putArray("tool_calls")
          .addObject()
          .put("id", "call-" + results.size())
          .put("type", "function")
          .putObject("function")
          .put("name", call.getKey())
          .put(
              "arguments",
              call.getValue().toString().replace("LAST", last).replace("\"SELF\"", input));
      byte[] bytes = reply.toString().getBytes(UTF_8);
      exchange.sendResponseHeaders(200, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  private static List<String> contents(JsonNode messages, String role) {
    return messages
        .valueStream()
        .filter(message -> message.path("role").asText().equals(role))
        .map(message -> message.path("content").asText())
        .toList();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
