package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import org.yaml.snakeyaml.Yaml;

/** The texts of prompts.yaml. */
final class PromptTexts {
  private static final JsonNode TEXTS = load("prompts.yaml");

  private PromptTexts() {}

  static String get(String key, Object... values) {
    return TEXTS.required(key).asText().formatted(values);
  }

  static JsonNode load(String resource) {
    try (InputStream in = PromptTexts.class.getResourceAsStream(resource)) {
      // Jackson's own YAML reader does not resolve the anchors that share schemas between tools.
      return Json.write(new Yaml().<Map<String, Object>>load(in));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
