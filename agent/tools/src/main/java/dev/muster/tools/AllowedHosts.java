package dev.muster.tools;

import dev.muster.config.ConfigNode;
import dev.muster.schemas.common.Spelling;
import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Where a fetch may go. An entry is a host, with {@code *.} before it for its subdomains, and with
 * a port after it unless the port is the scheme's own.
 */
record AllowedHosts(List<String> entries) {
  private static final int HTTP_PORT = 80;
  private static final int HTTPS_PORT = 443;

  static AllowedHosts read(ConfigNode node) {
    List<String> entries =
        Stream.of(node.as(String[].class, new String[0]))
            .map(entry -> entry.toLowerCase(Locale.ROOT))
            .toList();
    for (String entry : entries) {
      if (!entry.matches("((\\*\\.)?[a-z0-9][a-z0-9.-]*|\\[[0-9a-f:]+])(:\\d{1,5})?")) {
        throw node.error(
            Spelling.quote(entry)
                + " is no host; write one like docs.example.org, *.example.org or localhost:8080");
      }
    }
    return new AllowedHosts(entries);
  }

  boolean allows(URI url) {
    String scheme = String.valueOf(url.getScheme()).toLowerCase(Locale.ROOT);
    if (!Set.of("http", "https").contains(scheme)
        || url.getHost() == null
        || url.getRawUserInfo() != null) {
      return false;
    }
    String host = url.getHost().toLowerCase(Locale.ROOT);
    int usual = scheme.equals("https") ? HTTPS_PORT : HTTP_PORT;
    int port = url.getPort() < 0 ? usual : url.getPort();
    return matches(host + ":" + port) || (port == usual && matches(host));
  }

  private boolean matches(String place) {
    return entries.stream()
        .anyMatch(
            entry ->
                entry.startsWith("*.") ? place.endsWith(entry.substring(1)) : place.equals(entry));
  }
}
