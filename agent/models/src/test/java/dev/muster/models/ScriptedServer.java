package dev.muster.models;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;

/** A model server on loopback that follows a script, and refuses what a provider would refuse. */
public final class ScriptedServer implements AutoCloseable {
  public static final String KEY = "sk-test-secret";
  public static final Map<String, String> ENVIRONMENT = Map.of("MODEL_KEY", KEY);
  private static final int OUTPUT_TOKENS = 20;

  static {
    // Without this each reply waits 40 ms for a delayed acknowledgement.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  private final Provider provider;
  private final Function<JsonNode, Turn> script;
  private final HttpServer server;
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final CountDownLatch closed = new CountDownLatch(1);
  private final List<JsonNode> requests = new CopyOnWriteArrayList<>();
  private final AtomicReference<HttpExchange> lastHead = new AtomicReference<>();
  private final AtomicLong tokens = new AtomicLong();

  public ScriptedServer(Provider provider, Function<JsonNode, Turn> script) {
    this.provider = provider;
    this.script = script;
    try {
      server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    String path =
        switch (provider) {
          case OPENAI -> "/v1/chat/completions";
          case OPENAI_RESPONSES -> "/v1/responses";
          case ANTHROPIC -> "/v1/messages";
        };
    server.createContext(path, this::serve);
    server.setExecutor(threads);
    server.start();
  }

  /** Plays the turns in order, then repeats the last. */
  public static ScriptedServer playing(Provider provider, Turn... turns) {
    AtomicInteger next = new AtomicInteger();
    return new ScriptedServer(
        provider, request -> turns[Math.min(next.getAndIncrement(), turns.length - 1)]);
  }

  /** Also answers at that path, as a server does that describes itself. */
  ScriptedServer offering(String path, String json) {
    server.createContext(
        path,
        exchange -> {
          try (exchange) {
            send(exchange, Turn.raw(200, json), 0);
          }
        });
    return this;
  }

  /** The address and headers of the latest call. */
  HttpExchange lastHead() {
    return lastHead.get();
  }

  public URI url() {
    return URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/v1");
  }

  /** An entry of the models section that points here. */
  public ObjectNode config() {
    ObjectNode config = JsonNodeFactory.instance.objectNode();
    config.put("provider", provider.toString());
    return config
        .put("name", "scripted")
        .put("base_url", url().toString())
        .put("api_key_env", "MODEL_KEY");
  }

  public List<JsonNode> requests() {
    return requests;
  }

  /** The tokens that this server would bill. */
  public long tokens() {
    return tokens.get();
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      String text = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      JsonNode request = PlainJson.parse(text);
      requests.add(request);
      lastHead.set(exchange);
      switch (refusal(exchange, request).orElseGet(() -> script.apply(request))) {
        case Turn.Raw raw -> send(exchange, raw, 0);
        case Turn.HangUp hangUp -> {}
        case Turn.Events events -> stream(exchange, events);
        case Turn.Fault fault -> {
          boolean unfinished = fault == Turn.Fault.STALL || fault == Turn.Fault.DROP;
          send(exchange, ScriptedWire.error(provider, fault), unfinished ? 100 : 0);
          if (fault == Turn.Fault.STALL) {
            closed.await();
          }
        }
        case Turn.Say say -> {
          tokens.addAndGet(text.length() / 4 + OUTPUT_TOKENS);
          String reply = ScriptedWire.reply(provider, say, text.length() / 4, OUTPUT_TOKENS);
          if (request.path("stream").asBoolean()) {
            stream(
                exchange,
                new Turn.Events(
                    ScriptedStream.of(provider, PlainJson.parse(reply)), Duration.ZERO));
          } else {
            send(exchange, new Turn.Raw(200, reply, Map.of()), 0);
          }
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static void send(HttpExchange exchange, Turn.Raw reply, int withheld) throws IOException {
    byte[] body = reply.body().getBytes(UTF_8);
    reply.headers().forEach(exchange.getResponseHeaders()::add);
    exchange.sendResponseHeaders(reply.status(), body.length + withheld);
    exchange.getResponseBody().write(body);
    exchange.getResponseBody().flush();
  }

  private static void stream(HttpExchange exchange, Turn.Events events)
      throws IOException, InterruptedException {
    exchange.getResponseHeaders().add("Content-Type", "text/event-stream; charset=utf-8");
    exchange.sendResponseHeaders(200, 0);
    for (String chunk : events.chunks()) {
      Thread.sleep(events.pause());
      exchange.getResponseBody().write(chunk.getBytes(UTF_8));
      exchange.getResponseBody().flush();
    }
  }

  private Optional<Turn> refusal(HttpExchange exchange, JsonNode request) {
    String header =
        exchange
            .getRequestHeaders()
            .getFirst(provider == Provider.ANTHROPIC ? "x-api-key" : "Authorization");
    return header == null || !header.endsWith(KEY)
        ? Optional.of(Turn.Fault.BAD_KEY)
        : ScriptedWire.violation(request).map(problem -> new Turn.Raw(400, problem, Map.of()));
  }

  @Override
  public void close() {
    closed.countDown();
    server.stop(0);
    threads.close();
  }
}
