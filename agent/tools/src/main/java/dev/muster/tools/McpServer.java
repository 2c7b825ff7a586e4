package dev.muster.tools;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.config.ConfigNode;
import dev.muster.runtime.process.Program;
import dev.muster.schemas.http.OutboundHttp;
import dev.muster.tools.mcp.McpException;
import dev.muster.tools.mcp.McpException.Kind;
import dev.muster.tools.mcp.McpSession;
import dev.muster.tools.mcp.ProcessTransport;
import dev.muster.tools.mcp.StreamableHttpTransport;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/** One entry of {@code mcp_servers}, and its session. One that has ended is opened anew. */
final class McpServer implements AutoCloseable {
  private static final Duration START_TIMEOUT = Duration.ofSeconds(60);

  private final String name;
  private final McpSession.Opener opener;
  private final Credentials credentials;
  private final Duration startTimeout;
  private final Lock opening = new ReentrantLock();
  private final AtomicReference<@Nullable McpSession> session = new AtomicReference<>();
  private final JsonNode settings;
  private final AtomicInteger users = new AtomicInteger(1);
  private volatile boolean closed;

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
    this.settings = node.without(List.of("tools", "defaults", "trust_annotations")).json();
    this.credentials = credentials;
    this.startTimeout = node.get("start_timeout").as(Duration.class, START_TIMEOUT);
    this.opener =
        node.get("url").isPresent() ? overHttp(node, credentials) : overStdio(node, credentials);
  }

  String name() {
    return name;
  }

  /** This server, for one more user to close, if it is reached just as the other would be. */
  Optional<McpServer> inPlaceOf(McpServer other) {
    if (!name.equals(other.name) || !settings.equals(other.settings)) {
      return Optional.empty();
    }
    users.incrementAndGet();
    return Optional.of(this);
  }

  String hideSecrets(String text) {
    return credentials.hide(text);
  }

  List<JsonNode> listTools() throws McpException, InterruptedException {
    return beforeAnyCall(connect()::listTools);
  }

  /** A call that is turned away because its session has ended is made once more, in a new one. */
  JsonNode call(String tool, JsonNode arguments, JsonNode schema, Map<String, String> meta)
      throws McpException, InterruptedException {
    McpSession known = connect();
    try {
      return known.callTool(tool, arguments, schema, meta);
    } catch (McpException e) {
      if (e.kind() != Kind.SESSION_ENDED) {
        throw e;
      }
      // Not closed, since other calls may still be running in it.
      session.compareAndSet(known, null);
      return connect().callTool(tool, arguments, schema, meta);
    }
  }

  @Override
  public void close() {
    if (users.decrementAndGet() == 0) {
      end();
    }
  }

  private void end() {
    closed = true;
    McpSession known = session.getAndSet(null);
    if (known != null) {
      known.close();
    }
  }

  private McpSession connect() throws McpException, InterruptedException {
    opening.lockInterruptibly();
    try {
      McpSession known = session.get();
      if (!closed && (known == null || !known.isOpen())) {
        known = beforeAnyCall(() -> McpSession.open(opener));
        session.set(known);
      }
      if (closed || known == null) {
        end();
        throw new McpException(Kind.UNREACHABLE, "the worker is stopping");
      }
      return known;
    } finally {
      opening.unlock();
    }
  }

  /** Runs requests that call no tool, within the start timeout. */
  private <T> T beforeAnyCall(Callable<T> requests) throws McpException, InterruptedException {
    var task = new FutureTask<>(requests);
    Thread.ofVirtual().name("mcp-start").start(task);
    try {
      return task.get(startTimeout.toMillis(), TimeUnit.MILLISECONDS);
    } catch (TimeoutException e) {
      throw new McpException(Kind.UNREACHABLE, "it did not answer in time");
    } catch (ExecutionException e) {
      if (e.getCause() instanceof McpException known && !known.mayHaveRun()) {
        throw known;
      }
      throw new McpException(Kind.UNREACHABLE, String.valueOf(task.exceptionNow().getMessage()));
    } finally {
      task.cancel(true);
    }
  }

  private static McpSession.Opener overStdio(ConfigNode node, Credentials credentials) {
    if (node.get("headers").isPresent()) {
      throw node.get("headers").error("only a server with a url takes headers");
    }
    Program program = Program.read(node.get("command"), credentials.variables());
    return () -> ProcessTransport.start(program);
  }

  private static McpSession.Opener overHttp(ConfigNode node, Credentials credentials) {
    if (!credentials.variables().isEmpty() && !node.get("credential_check").isPresent()) {
      throw node.error("a server with a url has no environment; give it a secret through headers");
    }
    var http = new OutboundHttp(node.environment());
    HttpRequest.Builder request = http.request(address(node.get("url")));
    ConfigNode headers = node.get("headers");
    for (Map.Entry<String, String> header : credentials.mapping(headers).entrySet()) {
      try {
        request.setHeader(header.getKey(), header.getValue());
      } catch (IllegalArgumentException quotesTheValue) {
        throw headers.get(header.getKey()).error("this header cannot be sent");
      }
    }
    HttpClient client = http.client().build();
    return () -> new StreamableHttpTransport(client, request.build());
  }

  private static URI address(ConfigNode url) {
    String text = url.as(String.class);
    try {
      URI address = HttpRequest.newBuilder(URI.create(text)).build().uri();
      if (address.getUserInfo() != null) {
        throw url.error("a URL takes no password; give it through headers");
      }
      return address;
    } catch (IllegalArgumentException notHttp) {
      throw url.error("expected a URL such as https://mcp.example.org/mcp");
    }
  }
}
