package dev.muster.stack;

import dev.muster.infra.Ports;
import dev.muster.kit.access.OidcTokens;
import dev.muster.kit.access.Tokens;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.http.Trust;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Where a process serves HTTP, and the token with which it calls itself if it demands one. */
public final class Endpoint {
  public static final String DEFAULT_HOST = Ports.LOOPBACK;
  public static final int DEFAULT_PORT = 7700;

  private static final int LAST_PORT = 65_535;

  /** A provider's token may list hundreds of groups. */
  private static final int HEADER_BYTES = 32 * 1024;

  private final String host;
  private final int port;
  private final @Nullable ServerCertificate certificate;
  private final String usersTokens = System.getenv().getOrDefault(Tokens.VARIABLE, "");
  private final String ownSecret = UUID.randomUUID().toString();

  /** A port of 0 is any free one. With a certificate, it takes only HTTPS. */
  public Endpoint(String host, int port, @Nullable ServerCertificate certificate) {
    this.certificate = certificate;
    this.host = host;
    this.port = Ports.claim(checked("--port", port));
    if (certificate != null) {
      Trust.serving(url(), certificate.chain());
    }
    // Otherwise a bad file would show only when another instance is first called.
    Trust.caFile(System.getenv()).ifPresent(Trust::context);
  }

  public static Endpoint onFreePort() {
    return new Endpoint(Ports.LOOPBACK, 0, null);
  }

  static int checked(String option, int port) {
    if (port < 0 || port > LAST_PORT) {
      throw new InvalidInputException(option + " must be between 0 and " + LAST_PORT + ".");
    }
    return port;
  }

  /** The address for callers on this machine. */
  public URI url() {
    return urlOf(isEverywhere() ? Ports.LOOPBACK : host);
  }

  /** The address for other instances, which may be on other machines. */
  URI urlForOthers() {
    try {
      return urlOf(isEverywhere() ? InetAddress.getLocalHost().getHostAddress() : host);
    } catch (UnknownHostException e) {
      throw new InvalidInputException("This machine's name has no address; give --advertised-url.");
    }
  }

  private boolean isEverywhere() {
    return host.equals("0.0.0.0") || host.equals("::");
  }

  private URI urlOf(String address) {
    return URI.create(
        (certificate == null ? "http://" : "https://")
            + (address.contains(":") ? "[" + address + "]" : address)
            + ":"
            + port);
  }

  @Nullable String token() {
    boolean hasProvider = !System.getenv().getOrDefault(OidcTokens.ISSUER, "").isBlank();
    return usersTokens.isBlank() && !hasProvider ? null : ownSecret;
  }

  Map<String, Object> properties() {
    String tokens = token() == null ? "" : usersTokens + " muster:submit,read,operate:" + ownSecret;
    var properties =
        new HashMap<String, Object>(certificate == null ? Map.of() : certificate.properties(port));
    properties.put("micronaut.server.host", host);
    properties.put("micronaut.server.port", port);
    properties.put("micronaut.server.netty.max-header-size", HEADER_BYTES);
    properties.put("muster.tokens", tokens);
    properties.put("muster.stack.own-url", url().toString());
    return properties;
  }

  /** Call it once the port is open. */
  void checkServed() throws IOException {
    if (certificate != null) {
      certificate.checkServed(url());
    }
  }
}
