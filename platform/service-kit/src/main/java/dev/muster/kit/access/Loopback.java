package dev.muster.kit.access;

import java.util.regex.Pattern;

/**
 * Names that can only mean this machine. None is resolved, since DNS is what a rebinder controls.
 */
final class Loopback {
  private static final Pattern HOST =
      Pattern.compile("(?i)::1|(localhost|127(\\.\\d{1,3}){3}|\\[::1])(:\\d{1,5})?");

  private Loopback() {}

  /** Whether a host, with or without a port, is a loopback address or {@code localhost}. */
  static boolean isName(String host) {
    return HOST.matcher(host).matches();
  }
}
