package dev.muster.cli.connection;

import dev.muster.cli.output.CliException;
import dev.muster.stack.StoredStack;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options of every command that talks to a stack. */
public final class StackOptions {
  private static final String DEFAULT_SERVER = "http://127.0.0.1:7700";

  @Option(
      names = "--server",
      order = 102,
      paramLabel = "URL",
      description = "The stack (default: MUSTER_SERVER, or " + DEFAULT_SERVER + ").")
  private @Nullable String server;

  @Option(
      names = "--data",
      order = 103,
      paramLabel = "DIR",
      description = "The data folder of a 'run' or 'dev', in place of --server.")
  private @Nullable Path data;

  @Mixin private ClusterOptions cluster = new ClusterOptions();

  public ClusterOptions cluster() {
    return cluster;
  }

  /** The stack that the options name. Close it: reading a data folder may have started one. */
  public Stack open() {
    if (data == null) {
      boolean named = server != null || System.getenv("MUSTER_SERVER") != null;
      return new Stack(serverUrl(), named, cluster, () -> {});
    }
    if (server != null) {
      throw CliException.badInput("Give either --server or --data, not both.");
    }
    if (!Files.isDirectory(data)) {
      throw CliException.badInput(data + ": no such data folder");
    }
    StoredStack opened = StoredStack.open(data);
    return new Stack(opened.server(), true, cluster, opened.close());
  }

  /** The stack that a command with no options talks to. */
  static String usualServer() {
    return System.getenv().getOrDefault("MUSTER_SERVER", DEFAULT_SERVER);
  }

  private URI serverUrl() {
    String url = Objects.requireNonNullElse(server, usualServer());
    try {
      var parsed = new URI(url.contains("://") ? url : "http://" + url);
      if (parsed.getHost() == null || !url.matches("(https?://)?[^/?#]+(/[^/?#]+)*/?")) {
        throw new URISyntaxException(url, "not an HTTP URL");
      }
      return parsed;
    } catch (URISyntaxException e) {
      throw CliException.badInput(
          "'" + url + "' is not a server's URL; one looks like " + DEFAULT_SERVER);
    }
  }
}
