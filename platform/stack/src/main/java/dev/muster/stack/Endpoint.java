package dev.muster.stack;

import dev.muster.infra.Ports;
import dev.muster.kit.access.Tokens;
import dev.muster.schemas.common.InvalidInputException;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Where a process serves HTTP, and the token with which it calls itself if it demands one. */
public final class Endpoint {
  public static final String DEFAULT_HOST = Ports.LOOPBACK;
  public static final int DEFAULT_PORT = 7700;

  private static final int LAST_PORT = 65_535;

  private final String host;
  private final int port;
  private final String usersTokens = System.getenv().getOrDefault(Tokens.VARIABLE, "");
  private final String ownSecret = UUID.randomUUID().toString();

  /** A port of 0 is any free one. */
  public Endpoint(String host, int port) {
    this.host = host;
    this.port = Ports.claim(checked("--port", port));
  }

  public static Endpoint onFreePort() {
    return new Endpoint(Ports.LOOPBACK, 0);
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
        "http://" + (address.contains(":") ? "[" + address + "]" : address) + ":" + port);
  }

  @Nullable String token() {
    return usersTokens.isBlank() ? null : ownSecret;
  }

  Map<String, Object> properties() {
    String tokens = token() == null ? "" : usersTokens + " muster:submit,read,operate:" + ownSecret;
    return Map.of(
        "micronaut.server.host", host, "micronaut.server.port", port, "muster.tokens", tokens);
  }
}
