package dev.muster.cli.stack;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.output.CliException;
import dev.muster.client.Artifacts;
import dev.muster.schemas.topics.Connection;
import java.net.URI;
import org.jspecify.annotations.Nullable;

/** A running stack, as a command reaches it: over HTTP, and over Kafka. */
public final class Stack implements AutoCloseable {
  private final URI server;
  private final @Nullable String token;
  private final ClusterOptions cluster;
  private final Runnable onClose;

  Stack(URI server, @Nullable String token, ClusterOptions cluster, Runnable onClose) {
    this.server = server;
    this.token = token;
    this.cluster = cluster;
    this.onClose = onClose;
  }

  /** The stack that this process has started at {@code server}. */
  public static Stack at(URI server) {
    return new Stack(server, System.getenv("MUSTER_TOKEN"), new ClusterOptions(), () -> {});
  }

  public URI server() {
    return server;
  }

  public Api api() {
    return new Api(server, token);
  }

  public Artifacts artifacts() {
    return Artifacts.at(server, token);
  }

  /** The cluster that the options name, or else the one that the stack says it uses. */
  public Connection connection() {
    if (cluster.isGiven()) {
      return cluster.connection(ClusterOptions.Address.UNKNOWN);
    }
    JsonNode stack = api().get("stack");
    String namespace = stack.path("namespace").asText();
    String wanted = cluster.namespace();
    if (wanted != null && !wanted.equals(namespace)) {
      throw CliException.badInput(
          "%s serves the namespace '%s', not '%s'.".formatted(server, namespace, wanted));
    }
    return cluster.connection(
        new ClusterOptions.Address(
            stack.path("bootstrap_servers").asText(),
            stack.path("schema_registry_url").asText(),
            namespace));
  }

  @Override
  public void close() {
    onClose.run();
  }
}
