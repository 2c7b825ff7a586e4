package dev.muster.worker.endpoint;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.api.TaskContext;
import dev.muster.kernel.ProgramCalls;
import dev.muster.runtime.step.AttemptAbort;
import dev.muster.runtime.step.KeyedSteps;
import dev.muster.runtime.trace.Traced;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** One attempt's address. Its port and its key end with the attempt. */
public final class ProgramServer implements AutoCloseable {
  private static final String API = "/v1";
  private static final String MCP = "/mcp/";
  private static final SecureRandom RANDOM = new SecureRandom();

  static {
    // Otherwise each reply waits 40 ms for a delayed acknowledgement.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  private final CompletableFuture<Void> closed = new CompletableFuture<>();
  private final HttpServer server;
  private final ModelRoutes models;
  private final ToolRoutes tools;
  private final boolean hasModels;
  private final String key;

  public ProgramServer(TaskContext context, KeyedSteps steps, ProgramCalls calls)
      throws IOException {
    byte[] secret = new byte[24];
    RANDOM.nextBytes(secret);
    key = "muster-" + HexFormat.of().formatHex(secret);
    hasModels = !calls.names().isEmpty();
    models = new ModelRoutes(context, steps, calls);
    tools = new ToolRoutes(context, steps);
    server =
        HttpServer.create(
            new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
    server.setExecutor(Traced.carriedToVirtualThreads());
    server.createContext("/", this::serve);
    server.start();
  }

  /** What the program needs in its environment. */
  public Map<String, String> variables() {
    String address = "http://127.0.0.1:" + server.getAddress().getPort();
    var variables = new HashMap<>(Map.of("MUSTER_MCP_URL", address + MCP + key));
    // Only a variable that is named like a secret is masked in logs, and the address holds the key.
    variables.put("MUSTER_ATTEMPT_KEY", key);
    if (hasModels) {
      variables.put("OPENAI_BASE_URL", address + API);
      variables.put("OPENAI_API_KEY", key);
      variables.put("ANTHROPIC_BASE_URL", address);
      variables.put("ANTHROPIC_API_KEY", key);
      // That SDK would send each prompt to OpenAI, whichever model answers it.
      variables.put("OPENAI_AGENTS_DISABLE_TRACING", "1");
    }
    return variables;
  }

  private void serve(HttpExchange exchange) throws IOException {
    var call = new ProgramExchange(exchange);
    String path = exchange.getRequestURI().getPath();
    try {
      if (path.startsWith(MCP) && isKey(path.substring(MCP.length()).replaceFirst("/$", ""))) {
        tools.serve(call);
      } else if (path.startsWith(API) && call.keys().anyMatch(this::isKey)) {
        models.serve(call, path.substring(API.length()));
      } else {
        call.refuse(401, "invalid_api_key", "Use the address and key from this run's environment.");
      }
    } catch (AttemptAbort halt) {
      // The program is about to be ended, and must not act on an error meanwhile.
      closed.join();
    }
    exchange.close();
  }

  private boolean isKey(String given) {
    return MessageDigest.isEqual(given.getBytes(UTF_8), key.getBytes(UTF_8));
  }

  @Override
  public void close() {
    server.stop(0);
    closed.complete(null);
  }
}
