package dev.muster.models;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The built-in providers: the wire formats that a model can be reached by. */
public enum Provider {
  OPENAI("https://api.openai.com/v1"),
  OPENAI_RESPONSES("https://api.openai.com/v1"),
  ANTHROPIC("https://api.anthropic.com/v1");

  private final String vendorUrl;

  Provider(String vendorUrl) {
    this.vendorUrl = vendorUrl;
  }

  /** Empty for any other name, which may be a plugin's. */
  static Optional<Provider> named(String name) {
    return Stream.of(values()).filter(each -> each.toString().equalsIgnoreCase(name)).findAny();
  }

  /** The name in muster.yaml. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  String vendorUrl() {
    return vendorUrl;
  }
}
