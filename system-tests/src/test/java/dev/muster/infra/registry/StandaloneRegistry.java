package dev.muster.infra.registry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.Executors;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * The embedded registry's rules in a process of their own, on a file and not on Kafka.
 *
 * <p>Arguments: a port, the file, and optionally a key store and a password. With those it speaks
 * TLS and wants that password, and only the user {@code admin} may change anything.
 */
public final class StandaloneRegistry implements Subjects.Store {
  private final Calls calls = new Calls(new Subjects(this));
  private final Path changes;
  private final String password;

  private StandaloneRegistry(Path changes, String password) throws IOException {
    this.changes = changes;
    this.password = password;
    for (String line : Files.exists(changes) ? Files.readAllLines(changes) : List.<String>of()) {
      JsonNode change = PlainJson.parse(line);
      calls.answer(change.get(0).asText(), split(change.get(1).asText()), change.get(2).asText());
    }
  }

  public static void main(String[] args) throws Exception {
    var address =
        new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]));
    String password = args.length > 2 ? args[3] : null;
    var registry = new StandaloneRegistry(Path.of(args[1]), password);
    HttpServer server =
        password == null ? HttpServer.create(address, 0) : tls(address, Path.of(args[2]), password);
    server.createContext("/", registry::handle);
    server.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
    server.start();
    System.out.println("The registry is ready.");
  }

  private static HttpServer tls(InetSocketAddress address, Path store, String password)
      throws Exception {
    var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(KeyStore.getInstance(store.toFile(), password.toCharArray()), password.toCharArray());
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), null, null);
    HttpsServer server = HttpsServer.create(address, 0);
    server.setHttpsConfigurator(new HttpsConfigurator(context));
    return server;
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      int status = 200;
      JsonNode reply;
      try {
        reply = answer(exchange, new String(exchange.getRequestBody().readAllBytes(), UTF_8));
      } catch (RegistryRefusal refusal) {
        status = refusal.httpStatus();
        reply =
            PlainJson.mapper()
                .createObjectNode()
                .put("error_code", refusal.code())
                .put("message", refusal.getMessage());
      }
      byte[] bytes = reply.toString().getBytes(UTF_8);
      exchange.sendResponseHeaders(status, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }

  private synchronized JsonNode answer(HttpExchange exchange, String body) throws IOException {
    String method = exchange.getRequestMethod();
    String path = exchange.getRequestURI().getPath();
    boolean change =
        method.equals("PUT") || (method.equals("POST") && path.matches("/subjects/.*/versions"));
    if (password != null && !isUser(exchange, "admin")) {
      if (!isUser(exchange, "reader")) {
        throw new RegistryRefusal(40101, "Unauthorized");
      }
      if (change) {
        throw new RegistryRefusal(40301, "User is denied operation Write");
      }
    }
    JsonNode reply = calls.answer(method, split(path), body);
    if (change) {
      var line = PlainJson.mapper().createArrayNode().add(method).add(path).add(body);
      Files.writeString(changes, line + "\n", CREATE, APPEND);
    }
    return reply;
  }

  private boolean isUser(HttpExchange exchange, String user) {
    String login = Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
    return ("Basic " + login).equals(exchange.getRequestHeaders().getFirst("Authorization"));
  }

  private static List<String> split(String path) {
    return List.of(path.substring(1).split("/"));
  }

  // The calls are what is kept, so there is nothing more to save.
  @Override
  public void save(Version version) {}

  @Override
  public void save(String subject, Compatibility level) {}
}
