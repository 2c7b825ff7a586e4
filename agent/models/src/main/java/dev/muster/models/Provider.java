package dev.muster.models;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Locale;

/** The wire formats that a model can be reached by. */
public enum Provider {
  @JsonProperty("openai")
  OPENAI("https://api.openai.com/v1"),
  @JsonProperty("openai-responses")
  OPENAI_RESPONSES("https://api.openai.com/v1"),
  @JsonProperty("anthropic")
  ANTHROPIC("https://api.anthropic.com/v1");

  private final String vendorUrl;

  Provider(String vendorUrl) {
    this.vendorUrl = vendorUrl;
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
