package dev.muster.schemas.http;

import java.net.URI;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The hosts that are reached without a proxy: loopback, and those of {@code NO_PROXY}. */
final class DirectHosts {
  private static final String LOOPBACK = "localhost,127.0.0.0/8,0.0.0.0,::1,0:0:0:0:0:0:0:1,";
  private static final String IPV4 = "\\d{1,3}(\\.\\d{1,3}){3}";
  private static final Pattern ADDRESS = Pattern.compile(IPV4);
  private static final Pattern RANGE = Pattern.compile(IPV4 + "/([12]?\\d|3[0-2])");
  private static final int HTTP_PORT = 80;
  private static final int HTTPS_PORT = 443;

  private final List<String> entries;

  DirectHosts(String noProxy) {
    entries =
        Stream.of((LOOPBACK + noProxy).split("[,\\s]+"))
            .map(entry -> plain(entry).replaceFirst("^\\*?\\.", ""))
            .toList();
  }

  /** Names are compared as written, and never looked up. */
  boolean contains(URI target) {
    String host = plain(String.valueOf(target.getHost()));
    int usual = "https".equalsIgnoreCase(target.getScheme()) ? HTTPS_PORT : HTTP_PORT;
    String place = host + ":" + (target.getPort() < 0 ? usual : target.getPort());
    return entries.stream()
        .anyMatch(
            entry ->
                entry.equals("*")
                    || ("." + host).endsWith("." + entry)
                    || ("." + place).endsWith("." + entry)
                    || inRange(host, entry));
  }

  private static String plain(String host) {
    return host.toLowerCase(Locale.ROOT).replaceAll("[\\[\\]]", "");
  }

  private static boolean inRange(String host, String entry) {
    if (!ADDRESS.matcher(host).matches() || !RANGE.matcher(entry).matches()) {
      return false;
    }
    String[] range = entry.split("/", 2);
    int free = Integer.SIZE - Integer.parseInt(range[1]);
    return number(host) >> free == number(range[0]) >> free;
  }

  private static long number(String address) {
    return Stream.of(address.split("\\."))
        .mapToLong(Long::parseLong)
        .reduce(0, (high, low) -> (high << Byte.SIZE) + low);
  }
}
