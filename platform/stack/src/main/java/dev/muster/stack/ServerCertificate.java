package dev.muster.stack;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.routes.ApiClient;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import javax.net.ssl.SSLException;

/**
 * The PEM files with which a process serves HTTPS. They are read again while it runs.
 *
 * @param chain the server's certificate, and then any intermediate ones
 */
public record ServerCertificate(Path chain, Path key) {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  public ServerCertificate {
    try {
      String pem = Files.readString(key, ISO_8859_1);
      if (!pem.contains("PRIVATE KEY-----") || pem.contains("ENCRYPTED")) {
        throw new InvalidInputException(
            "--tls-key: " + key + " holds no unencrypted private key in PEM form");
      }
    } catch (IOException e) {
      throw new InvalidInputException("--tls-key: " + key + " cannot be read", e);
    }
  }

  Map<String, Object> properties(int port) {
    String files = "micronaut.certificate.file.server.";
    return Map.ofEntries(
        Map.entry("micronaut.server.ssl.enabled", true),
        Map.entry("micronaut.server.ssl.port", port),
        Map.entry("micronaut.server.ssl.key-name", "server"),
        Map.entry(files + "format", "pem"),
        Map.entry(files + "path", key.toAbsolutePath().toString()),
        Map.entry(files + "certificate-path", chain.toAbsolutePath().toString()),
        Map.entry(files + "refresh-mode", "scheduler"),
        Map.entry(files + "refresh-interval", "10s"));
  }

  /** The server starts with any key, and only a handshake shows that it is the wrong one. */
  void checkServed(URI server) throws IOException {
    try {
      new ApiClient(server + "/", Map.of(), PATIENCE, PATIENCE).call("GET", "health", null);
    } catch (SSLException e) {
      throw new InvalidInputException(
          "--tls-key: " + key + " is not the key of the first certificate in " + chain, e);
    }
  }
}
