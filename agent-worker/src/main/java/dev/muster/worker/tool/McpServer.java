package dev.muster.worker.tool;

import com.fasterxml.jackson.databind.ObjectMapper;
import dev.muster.worker.config.ConfigNode;
import dev.muster.worker.process.Program;
import io.modelcontextprotocol.client.McpAsyncClient;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.json.McpJsonMapper;
import io.modelcontextprotocol.json.jackson2.JacksonMcpJsonMapper;
import io.modelcontextprotocol.spec.McpClientTransport;
import io.modelcontextprotocol.spec.McpError;
import io.modelcontextprotocol.spec.McpSchema;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** The connection to one MCP server. One that has broken is made anew for the next call. */
final class McpServer implements AutoCloseable {
  private static final McpJsonMapper JSON = new JacksonMcpJsonMapper(new ObjectMapper());
  private static final Duration START_TIMEOUT = Duration.ofSeconds(60);

  /** Each call has its tool's timeout; the SDK's single one must not come first. */
  private static final Duration REQUEST_TIMEOUT = Duration.ofDays(30);

  private final String name;
  private final Opener opener;
  private final Credentials credentials;
  private final Duration startTimeout;
  private final Lock lock = new ReentrantLock();
  private volatile @Nullable Link link;
  private volatile boolean closed;

  private interface Opener {
    McpClientTransport open(CompletableFuture<String> ended) throws IOException;
  }

  /** An open session. {@code ended} gives the reason once it is over. */
  record Link(McpAsyncClient client, CompletableFuture<String> ended) {}

  McpServer(String name, ConfigNode node, Credentials credentials) {
    node.allowOnly(
        List.of(
            "command",
            "url",
            "headers",
            "env",
            "secrets",
            "credential_check",
            "start_timeout",
            "trust_annotations",
            "defaults",
            "tools"));
    if (node.get("command").isPresent() == node.get("url").isPresent()) {
      throw node.error("a server needs either a command or a url");
    }
    this.name = name;
    this.credentials = credentials;
    this.startTimeout = node.get("start_timeout").as(Duration.class, START_TIMEOUT);
    this.opener =
        node.get("url").isPresent() ? overHttp(node, credentials) : overStdio(node, credentials);
  }

  String name() {
    return name;
  }

  String hideSecrets(String text) {
    return credentials.hide(text);
  }

  List<McpSchema.Tool> listTools() throws IOException, InterruptedException {
    Link open = connect();
    return await(open, open.client().listTools().timeout(startTimeout)).tools();
  }

  /** The session, opened if need be. If this fails, no call has been sent. */
  Link connect() throws IOException, InterruptedException {
    lock.lockInterruptibly();
    try {
      Link known = link;
      if (known != null && !known.ended().isDone()) {
        return known;
      }
      if (closed) {
        throw new IOException("the worker is stopping");
      }
      disconnect();
      var ended = new CompletableFuture<String>();
      McpAsyncClient client =
          McpClient.async(opener.open(ended))
              .requestTimeout(REQUEST_TIMEOUT)
              .initializationTimeout(startTimeout)
              .build();
      var fresh = new Link(client, ended);
      link = fresh;
      try {
        await(fresh, client.initialize().timeout(startTimeout));
      } catch (IOException | InterruptedException | McpError e) {
        disconnect();
        throw e;
      }
      return fresh;
    } finally {
      lock.unlock();
    }
  }

  /**
   * Waits for a reply.
   *
   * @throws McpError if the server refused the request
   * @throws IOException if no reply will come
   */
  <T> T await(Link open, Mono<T> request) throws IOException, InterruptedException {
    Mono<T> broken =
        Mono.fromFuture(open.ended(), true).flatMap(why -> Mono.error(new IOException(why)));
    CompletableFuture<T> reply = Mono.firstWithSignal(request, broken).toFuture();
    try {
      return reply.get();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof McpError refusal) {
        throw refusal;
      }
      Throwable root = McpError.findRootCause(e);
      String why = Objects.requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
      throw new IOException(
          hideSecrets(root instanceof TimeoutException ? "it did not answer in time" : why));
    } finally {
      reply.cancel(true);
    }
  }

  @Override
  public void close() {
    closed = true;
    disconnect();
  }

  private void disconnect() {
    Link known = link;
    if (known != null) {
      known.ended().complete("the connection was closed");
      known.client().close();
    }
  }

  private static Opener overStdio(ConfigNode node, Credentials credentials) {
    if (node.get("headers").isPresent()) {
      throw node.get("headers").error("only a server with a url takes headers");
    }
    Program program = node.get("command").program(credentials.variables());
    return ended -> new ProcessTransport(program.start(), JSON, ended);
  }

  private static Opener overHttp(ConfigNode node, Credentials credentials) {
    String url = node.get("url").as(String.class);
    if (!url.matches("https?://[\\w.:\\[\\]-]+(/[!-~&&[^\"<>\\\\^`{|}]]*)?")) {
      throw node.get("url").error("expected a URL such as https://mcp.example.org/mcp");
    }
    if (!credentials.variables().isEmpty() && !node.get("credential_check").isPresent()) {
      throw node.error("a server with a url has no environment; give it a secret through headers");
    }
    Map<String, String> headers = credentials.mapping(node.get("headers"));
    String base = url.replaceFirst("(://[^/]+).*", "$1");
    String endpoint = url.length() > base.length() ? url.substring(base.length()) : "/";
    return ended ->
        HttpClientStreamableHttpTransport.builder(base)
            .endpoint(endpoint)
            .jsonMapper(JSON)
            .addHttpRequestCustomizer(
                (request, method, uri, body, context) -> headers.forEach(request::setHeader))
            .build();
  }
}
