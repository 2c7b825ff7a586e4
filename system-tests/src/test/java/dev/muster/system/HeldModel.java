package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;

/** A chat completions server that streams each piece of a reply when the test hands it over. */
final class HeldModel implements AutoCloseable {
  private static final String BREAK = "";
  private static final String DONE = "data: [DONE]\n\n";

  private final HttpServer server;
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final BlockingQueue<String> events = new LinkedBlockingQueue<>();

  HeldModel() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getByName("127.0.0.1"), 0), 0);
    server.createContext("/", this::answer);
    server.setExecutor(threads);
    server.start();
  }

  String baseUrl() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/v1";
  }

  void say(String text) {
    ObjectNode chunk = PlainJson.mapper().createObjectNode();
    chunk.putArray("choices").addObject().putObject("delta").put("content", text);
    events.add("data: " + chunk + "\n\n");
  }

  /** Ends the reply with a call that has no arguments. */
  void call(String tool) {
    events.add(
        """
        data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c-%1$s","type":"function",\
        "function":{"name":"%1$s","arguments":"{}"}}]}}]}

        """
            .formatted(tool));
    end("tool_calls");
  }

  void finish() {
    end("stop");
  }

  /** Hangs up in the middle of the reply. */
  void breakOff() {
    events.add(BREAK);
  }

  private void end(String reason) {
    events.add(
        """
        data: {"choices":[{"delta":{},"finish_reason":"%s"}],"usage":{"prompt_tokens":50,"completion_tokens":9}}

        """
            .formatted(reason));
    events.add(DONE);
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      exchange.getRequestBody().readAllBytes();
      exchange.getResponseHeaders().set("Content-Type", "text/event-stream");
      exchange.sendResponseHeaders(200, 0);
      String event;
      do {
        event = events.take();
        exchange.getResponseBody().write(event.getBytes(UTF_8));
        exchange.getResponseBody().flush();
      } while (!event.equals(DONE) && !event.equals(BREAK));
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
    server.stop(0);
  }
}
