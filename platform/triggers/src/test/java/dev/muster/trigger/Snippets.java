package dev.muster.trigger;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import java.nio.file.Path;
import java.util.Map;

/** Settings for tests, without a file. */
public final class Snippets {
  private Snippets() {}

  /** A mapping of these settings, in YAML's flow style. */
  public static ConfigNode node(String settings, Map<String, String> environment) {
    byte[] yaml = ("version: 1\nagents: {" + settings + "}").getBytes(UTF_8);
    return ConfigFile.parse(yaml, Path.of("muster.yaml"), environment).get("agents");
  }
}
