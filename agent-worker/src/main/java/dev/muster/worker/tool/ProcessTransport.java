package dev.muster.worker.tool;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.worker.process.ChildProcess;
import io.modelcontextprotocol.json.McpJsonMapper;
import io.modelcontextprotocol.json.TypeRef;
import io.modelcontextprotocol.spec.McpClientTransport;
import io.modelcontextprotocol.spec.McpSchema;
import io.modelcontextprotocol.spec.McpSchema.JSONRPCMessage;
import io.modelcontextprotocol.spec.ProtocolVersions;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/**
 * MCP over the stdio of a supervised process. The SDK's own transport would hand the server the
 * worker's whole environment, and leave it running if the worker were killed.
 */
final class ProcessTransport implements McpClientTransport {
  private static final Logger LOG = LoggerFactory.getLogger(ProcessTransport.class);
  private static final int MESSAGE_BYTES = 32 * 1024 * 1024;

  private final ChildProcess process;
  private final McpJsonMapper json;
  private final CompletableFuture<String> ended;
  private final Object writing = new Object();

  /** {@code ended} is completed, with the reason, once the server can answer no more. */
  ProcessTransport(ChildProcess process, McpJsonMapper json, CompletableFuture<String> ended) {
    this.process = process;
    this.json = json;
    this.ended = ended;
  }

  @Override
  public List<String> protocolVersions() {
    return List.of(
        ProtocolVersions.MCP_2024_11_05,
        ProtocolVersions.MCP_2025_03_26,
        ProtocolVersions.MCP_2025_06_18,
        ProtocolVersions.MCP_2025_11_25);
  }

  @Override
  public Mono<Void> connect(Function<Mono<JSONRPCMessage>, Mono<JSONRPCMessage>> handler) {
    return Mono.fromRunnable(
        () -> Thread.ofPlatform().daemon().name("mcp-output").start(() -> read(handler)));
  }

  @Override
  public Mono<Void> sendMessage(JSONRPCMessage message) {
    // A server that has stopped reading must not block a caller beyond its timeout.
    return Mono.fromCallable(() -> write(message)).subscribeOn(Schedulers.boundedElastic()).then();
  }

  @Override
  public Mono<Void> closeGracefully() {
    return Mono.fromRunnable(process::close);
  }

  @Override
  public <T> T unmarshalFrom(Object data, TypeRef<T> type) {
    return json.convertValue(data, type);
  }

  private JSONRPCMessage write(JSONRPCMessage message) throws IOException {
    byte[] line = (json.writeValueAsString(message) + "\n").getBytes(UTF_8);
    synchronized (writing) {
      try {
        process.stdin().write(line);
        process.stdin().flush();
      } catch (IOException gone) {
        // The reader then ends too, and can say why.
        process.close();
      }
    }
    return message;
  }

  private void read(Function<Mono<JSONRPCMessage>, Mono<JSONRPCMessage>> handler) {
    var line = new ByteArrayOutputStream();
    try (InputStream output = new BufferedInputStream(process.stdout())) {
      for (int next = output.read(); next >= 0; next = output.read()) {
        if (next == '\n') {
          parse(line.toString(UTF_8))
              .ifPresent(message -> handler.apply(Mono.just(message)).subscribe());
          line = new ByteArrayOutputStream();
        } else if (line.size() < MESSAGE_BYTES) {
          line.write(next);
        } else {
          throw new IOException(
              "it sent a message of more than %d MiB".formatted(MESSAGE_BYTES >> 20));
        }
      }
      process.close();
      ended.complete(
          ("it exited with status " + process.awaitExit() + ". " + process.stderr()).strip());
    } catch (IOException | InterruptedException e) {
      process.close();
      ended.complete(e.getMessage() + ". " + process.stderr());
    }
  }

  private Optional<JSONRPCMessage> parse(String line) {
    try {
      return Optional.of(McpSchema.deserializeJsonRpcMessage(json, line));
    } catch (IOException | IllegalArgumentException e) {
      // Servers often print a banner on stdout. It may hold a secret, so it is not logged.
      LOG.debug("An MCP server printed a line that is no message");
      return Optional.empty();
    }
  }
}
