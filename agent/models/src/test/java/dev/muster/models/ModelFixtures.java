package dev.muster.models;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Model;
import dev.muster.api.ModelException;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.schemas.json.PlainJson;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Prompts and models for the tests of this package. */
final class ModelFixtures {
  static final Prompt.Function LOOK =
      new Prompt.Function("look", "Looks.", json("{'type':'object'}"));

  private ModelFixtures() {}

  /** Single quotes stand for double ones. */
  static JsonNode json(String text) {
    return PlainJson.parse(text.replace('\'', '"'));
  }

  static Prompt prompt(Prompt.Message... later) {
    return new Prompt(
        "Be brief.",
        List.of(LOOK),
        Stream.concat(Stream.of(new Prompt.User("Go.")), Stream.of(later)).toList(),
        100);
  }

  /** A file whose one model is named m. */
  static ConfigNode file(Object entry, Map<String, String> environment) {
    return ConfigFile.parse(
        ("{version: 1, models: {m: " + entry + "}}").getBytes(UTF_8),
        Path.of("muster.yaml"),
        environment);
  }

  static ModelConfig config(Object entry) {
    ConfigNode root = file(entry, Map.of());
    return new Models(root).find("m", root);
  }

  static Model model(Object entry, Map<String, String> environment) {
    ConfigNode root = file(entry, environment);
    var models = new Models(root);
    return models.connect(models.find("m", root));
  }

  static Model model(JsonNode entry) {
    return model(entry, ScriptedServer.ENVIRONMENT);
  }

  static Model model(ScriptedServer server) {
    return model(server.config());
  }

  /** What would be sent, with no server. */
  static JsonNode request(Object entry, Prompt prompt) {
    var requests = new Requests(config(entry));
    return requests.withOptions(requests.body(prompt, requests.format(prompt)));
  }

  static Prompt.Exchange answered(Reply reply) {
    return new Prompt.Exchange(
        reply,
        reply.calls().stream().map(call -> new Prompt.Result(call.id(), "seen", false)).toList());
  }

  static ModelException failure(Model model) {
    return catchThrowableOfType(ModelException.class, () -> model.complete(prompt()));
  }
}
