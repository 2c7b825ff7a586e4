package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.standardwebhooks.Webhook;
import com.standardwebhooks.exceptions.EmptyWebhookSecretException;
import com.standardwebhooks.exceptions.WebhookVerificationException;
import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** Takes results whose signature holds, except at the paths that a test has turned off. */
final class WebhookReceiver implements AutoCloseable {
  record Post(String path, Headers headers, JsonNode body, boolean taken) {}

  final Set<String> down = ConcurrentHashMap.newKeySet();
  private final List<Post> posts = new CopyOnWriteArrayList<>();
  private final Webhook secret;
  private final HttpServer server;

  WebhookReceiver(String secret) throws IOException, EmptyWebhookSecretException {
    this.secret = new Webhook(secret);
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::receive);
    server.start();
  }

  String authority() {
    return "127.0.0.1:" + server.getAddress().getPort();
  }

  List<Post> posts(String path) {
    return posts.stream().filter(post -> post.path().equals(path)).toList();
  }

  /** Waits until so many were taken at the path. */
  List<Post> await(String path, int count) {
    Patience.until(
        count + " results come to " + path,
        () -> posts(path).stream().filter(Post::taken).count() >= count);
    return posts(path).stream().filter(Post::taken).toList();
  }

  @Override
  public void close() {
    server.stop(0);
  }

  private void receive(HttpExchange exchange) throws IOException {
    try (exchange) {
      String path = exchange.getRequestURI().getPath();
      String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      secret.verify(body, exchange.getRequestHeaders());
      boolean taken = !down.contains(path);
      posts.add(new Post(path, exchange.getRequestHeaders(), PlainJson.parse(body), taken));
      exchange.sendResponseHeaders(taken ? 204 : 503, -1);
    } catch (WebhookVerificationException e) {
      throw new IOException(e);
    }
  }
}
