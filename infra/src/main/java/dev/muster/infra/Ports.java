package dev.muster.infra;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;

/** Finds ports to listen on before a server starts, since its address is part of its settings. */
public final class Ports {
  public static final String LOOPBACK = "127.0.0.1";

  private Ports() {}

  /**
   * Returns {@code port} if it is free on loopback, or for 0 some port that is.
   *
   * @throws InUseException if the port cannot be had
   */
  public static int claim(int port) {
    try (var socket = new ServerSocket()) {
      socket.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
      return socket.getLocalPort();
    } catch (IOException e) {
      throw new InUseException("Cannot listen on port " + port + ": " + e.getMessage() + ".");
    }
  }

  /** A free port, given one that is claimed and has no listener yet. */
  public static int freeOtherThan(int claimed) {
    int port = claim(0);
    return port == claimed ? freeOtherThan(claimed) : port;
  }
}
