package dev.muster.tools.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.runtime.process.ChildProcess;
import dev.muster.runtime.process.Program;
import dev.muster.tools.mcp.McpException.Kind;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/** MCP over the stdio of a supervised process, one message to a line. */
public final class ProcessTransport implements McpTransport {
  /** Whoever sets {@code taken} first decides: the writer sends it, anyone else withdraws it. */
  private record Outgoing(JsonNode message, AtomicBoolean taken) {
    boolean take() {
      return taken.compareAndSet(false, true);
    }
  }

  private final ChildProcess process;

  /** A server that has stopped reading must not block a caller beyond its timeout. */
  private final BlockingQueue<Outgoing> outbox = new LinkedBlockingQueue<>();

  private final Map<String, CompletableFuture<JsonNode>> waiting = new ConcurrentHashMap<>();
  private final Thread writer =
      Thread.ofPlatform().daemon().name("mcp-input").unstarted(this::write);

  /** Why the server can answer no more; empty until then. */
  private volatile String ended = "";

  private ProcessTransport(ChildProcess process) {
    this.process = process;
  }

  public static ProcessTransport start(Program program) throws McpException {
    try {
      var transport = new ProcessTransport(program.start());
      transport.writer.start();
      Thread.ofPlatform().daemon().name("mcp-output").start(transport::read);
      return transport;
    } catch (IOException e) {
      throw new McpException(Kind.UNREACHABLE, String.valueOf(e.getMessage()));
    }
  }

  @Override
  public JsonNode exchange(JsonNode request, Map<String, String> headers)
      throws McpException, InterruptedException {
    String id = request.path("id").asText();
    var response = new CompletableFuture<JsonNode>();
    waiting.put(id, response);
    Outgoing outgoing = enqueue(request);
    if (!isOpen()) {
      response.completeExceptionally(new IOException());
    }
    try {
      return response.get();
    } catch (ExecutionException gone) {
      throw new McpException(outgoing.take() ? Kind.UNREACHABLE : Kind.REPLY_LOST, ended);
    } catch (InterruptedException e) {
      if (!outgoing.take()) {
        enqueue(JsonRpc.cancellation(request));
      }
      throw e;
    } finally {
      waiting.remove(id);
    }
  }

  @Override
  public void send(JsonNode notification, Map<String, String> headers) {
    enqueue(notification);
  }

  @Override
  public boolean isOpen() {
    return ended.isEmpty();
  }

  @Override
  public void close() {
    end("the connection was closed");
  }

  private Outgoing enqueue(JsonNode message) {
    var outgoing = new Outgoing(message, new AtomicBoolean());
    outbox.add(outgoing);
    return outgoing;
  }

  private void end(String why) {
    ended = why;
    writer.interrupt();
    process.close();
    waiting.values().forEach(response -> response.completeExceptionally(new IOException()));
  }

  private void write() {
    try {
      while (true) {
        Outgoing next = outbox.take();
        if (next.take()) {
          process.stdin().write((next.message + "\n").getBytes(UTF_8));
          process.stdin().flush();
        }
      }
    } catch (IOException | InterruptedException gone) {
      // The reader then ends too, and can say why.
      process.close();
    }
  }

  private void read() {
    try (InputStream output = new BufferedInputStream(process.stdout())) {
      for (var line = EventReader.line(output); line.isPresent(); line = EventReader.line(output)) {
        receive(line.get());
      }
      process.close();
      end(("it exited with status " + process.awaitExit() + ". " + process.stderr()).strip());
    } catch (IOException | InterruptedException e) {
      end(e.getMessage() + ". " + process.stderr());
    }
  }

  /** Other lines are ignored, since servers often print a banner on stdout. */
  private void receive(String line) throws IOException {
    JsonNode message = JsonRpc.parse(line);
    if (message.isMissingNode() && line.startsWith("{") && line.contains("\"jsonrpc\"")) {
      throw new IOException("it sent a message that is not valid JSON");
    } else if (JsonRpc.isRequest(message)) {
      enqueue(JsonRpc.answer(message));
    } else if (JsonRpc.isResponse(message)) {
      CompletableFuture<JsonNode> response = waiting.get(message.path("id").asText());
      if (response != null) {
        response.complete(message);
      }
    }
  }
}
