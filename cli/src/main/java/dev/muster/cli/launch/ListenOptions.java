package dev.muster.cli.launch;

import dev.muster.stack.Endpoint;
import picocli.CommandLine.Option;

/** Where {@code dev} and {@code serve} listen for HTTP. */
final class ListenOptions {
  @Option(
      names = "--host",
      paramLabel = "ADDRESS",
      description =
          "The address to listen on; any but loopback needs MUSTER_TOKENS (default: 127.0.0.1).")
  private String host = Endpoint.DEFAULT_HOST;

  @Option(
      names = "--port",
      paramLabel = "N",
      description = "The HTTP port, or 0 for a free one (default: ${DEFAULT-VALUE}).")
  private int port = Endpoint.DEFAULT_PORT;

  Endpoint endpoint() {
    return new Endpoint(host, port);
  }
}
