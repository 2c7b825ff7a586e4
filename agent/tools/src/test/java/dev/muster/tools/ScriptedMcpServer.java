package dev.muster.tools;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** An MCP server over HTTP, whose answer to a call a test sets. JSON has single quotes here. */
final class ScriptedMcpServer implements AutoCloseable {
  private static final String TOOL =
      "'inputSchema':{'type':'object','properties':{'region':{'type':'string','x-mcp-header':'Region'}}},"
          + "'annotations':{'readOnlyHint':true}";

  interface Answer {
    void give(Request request) throws IOException, InterruptedException;
  }

  /** Every POST that came with a known session, or needed none. */
  final List<Request> requests = new CopyOnWriteArrayList<>();

  volatile Answer onCall = request -> request.text("ok");
  volatile Answer onGet = request -> request.status(405);
  volatile String session = "first";

  /** Whether it speaks only the revision that has no handshake. */
  volatile boolean stateless;

  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final HttpServer server;

  record Request(HttpExchange exchange, JsonNode message) {
    String method() {
      return message.path("method").asText();
    }

    String header(String name) {
      return exchange.getRequestHeaders().getFirst(name);
    }

    String reply(String result) {
      return "{'jsonrpc':'2.0','id':%s,'result':%s}".formatted(message.get("id"), result);
    }

    void text(String text) throws IOException {
      result("{'content':[{'type':'text','text':'%s'}]}".formatted(text));
    }

    void result(String result) throws IOException {
      send(200, "application/json", reply(result));
    }

    void error(int status, int code) throws IOException {
      String reply = "{'jsonrpc':'2.0','id':%s,'error':{'code':%d,'message':'No.'}}";
      send(status, "application/json", reply.formatted(message.get("id"), code));
    }

    void status(int status) throws IOException {
      exchange.sendResponseHeaders(status, -1);
    }

    void events(String text) throws IOException {
      send(200, "text/event-stream", text);
    }

    void more(String text) throws IOException {
      exchange.getResponseBody().write(text.replace('\'', '"').getBytes(UTF_8));
      exchange.getResponseBody().flush();
    }

    private void send(int status, String type, String body) throws IOException {
      exchange.getResponseHeaders().set("Content-Type", type);
      exchange.sendResponseHeaders(status, 0);
      more(body);
    }
  }

  ScriptedMcpServer() throws IOException {
    server = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
    server.createContext("/mcp", this::handle);
    server.setExecutor(threads);
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort() + "/mcp";
  }

  List<Request> received(String method) {
    return requests.stream().filter(request -> request.method().equals(method)).toList();
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      var request = new Request(exchange, PlainJson.mapper().readTree(exchange.getRequestBody()));
      if (exchange.getRequestMethod().equals("GET")) {
        onGet.give(request);
      } else if (stateless && !"2026-07-28".equals(request.header("MCP-Protocol-Version"))) {
        request.error(400, -32022);
      } else if (!stateless
          && !request.method().equals("initialize")
          && !session.equals(request.header("Mcp-Session-Id"))) {
        request.error(404, -32001);
      } else {
        requests.add(request);
        answer(request);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void answer(Request request) throws IOException, InterruptedException {
    switch (request.method()) {
      case "initialize" -> {
        request.exchange.getResponseHeaders().set("Mcp-Session-Id", session);
        request.result(
            "{'protocolVersion':'2025-06-18','capabilities':{'tools':{}},'serverInfo':{'name':'desk','version':'1'}}");
      }
      case "server/discover" ->
          request.result("{'supportedVersions':['2026-07-28'],'capabilities':{'tools':{}}}");
      case "tools/list" ->
          request.result(
              request.message.at("/params/cursor").isTextual()
                  ? "{'tools':[{'name':'a.b',%s},{'name':'a_b',%s}]}".formatted(TOOL, TOOL)
                  : "{'tools':[{'name':'whoami',%s}],'nextCursor':'2'}".formatted(TOOL));
      case "tools/call" -> onCall.give(request);
      default -> request.status(202);
    }
  }
}
