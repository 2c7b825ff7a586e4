package dev.muster.models;

import java.net.URI;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Who runs a server, as far as its host name tells. */
enum Vendor {
  OPENAI("(.+\\.)?api\\.openai\\.com"),
  AZURE(".+\\.(openai|cognitiveservices|services\\.ai|api\\.cognitive)\\.(azure|microsoft)\\.\\w+"),
  ANTHROPIC("api\\.anthropic\\.com"),
  GOOGLE(".+\\.googleapis\\.com"),
  OTHER(".*");

  private final Pattern hosts;

  Vendor(String hosts) {
    this.hosts = Pattern.compile(hosts);
  }

  static Vendor at(URI address) {
    String host = address.getHost().toLowerCase(Locale.ROOT);
    return Stream.of(values())
        .filter(vendor -> vendor.hosts.matcher(host).matches())
        .findFirst()
        .orElseThrow();
  }

  boolean servesOpenAi() {
    return this == OPENAI || this == AZURE;
  }

  /** Whether this is the maker of a format, whose servers follow all of its documentation. */
  boolean ownsFormat() {
    return this == OPENAI || this == ANTHROPIC;
  }
}
