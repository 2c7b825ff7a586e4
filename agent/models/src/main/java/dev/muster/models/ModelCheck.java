package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.muster.api.Model;
import dev.muster.api.ModelException;
import dev.muster.api.ModelException.Kind;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.api.TokenUsage;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.Stream;

/** Makes one small call with one tool, and asks the model's server what it offers. */
public final class ModelCheck {
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  /** Enough for a model that reasons before it calls. */
  private static final int MOST_OUTPUT = 2000;

  /** The tool alone takes more tokens than this, and the rest of the prompt far fewer. */
  private static final int TOOL_TOKENS = 80;

  private static final Prompt.Function TOOL =
      new Prompt.Function(
          "get_weather",
          "Gives the weather in a city as it is right now: the temperature, the wind, and whether"
              + " it rains or snows. Use it for every question about the weather, since you cannot"
              + " know the answer without it. It takes the name of one city, in English, without"
              + " the country. It changes nothing, and so you need not ask before you call it.",
          PlainJson.parse(
              """
              {"type": "object", "required": ["city"],
               "properties": {"city": {"type": "string", "description": "The name of the city"}}}
              """));

  /** Where servers' lists of models give the size of the context. */
  private static final List<String> CONTEXT_FIELDS =
      List.of(
          "/meta/n_ctx",
          "/max_model_len",
          "/context_length",
          "/context_window",
          "/max_context_length",
          "/max_input_tokens");

  /** How grave a finding is. */
  public enum Level {
    OK,
    WARNING,
    FAILED
  }

  /** One thing that was found out, in words for whoever wrote muster.yaml. */
  public record Finding(Level level, String message) {}

  private final ModelConfig config;
  private final Model model;

  ModelCheck(ModelConfig config, Model model) {
    this.config = config;
    this.model = model;
  }

  public List<Finding> run() throws InterruptedException {
    var question = new Prompt.User("What is the weather in Oslo?");
    int output = Math.min(MOST_OUTPUT, config.maxOutputTokens());
    Reply reply;
    try {
      reply = model.complete(new Prompt("", List.of(TOOL), List.of(question), output));
    } catch (ModelException e) {
      return List.of(new Finding(Level.FAILED, explain(e)));
    }
    List<Finding> findings = new ArrayList<>(List.of(tools(reply)));
    context()
        .ifPresent(
            served ->
                findings.add(
                    served < config.contextTokens()
                        ? new Finding(
                            Level.FAILED,
                            "the server's context is %d tokens, but context_tokens is %d"
                                .formatted(served, config.contextTokens()))
                        : new Finding(Level.OK, "the server's context is " + served + " tokens")));
    return findings;
  }

  private String explain(ModelException error) throws InterruptedException {
    String said = String.valueOf(error.getMessage());
    if (error.kind() == Kind.CREDENTIALS) {
      return "the key"
          + (config.apiKeyEnv() == null ? "" : " in " + config.apiKeyEnv())
          + " is missing or wrong: "
          + said;
    }
    if (error.kind() == Kind.REJECTED) {
      List<String> names = listed("/models", "data").map(ModelCheck::name).toList();
      if (!names.isEmpty() && !names.contains(config.name())) {
        return Spelling.unknown("name", config.name(), names) + " " + said;
      }
    }
    return said;
  }

  private Finding tools(Reply reply) {
    if (reply.calls().stream().anyMatch(call -> call.name().equals(TOOL.name()))) {
      return new Finding(Level.OK, config.name() + " answers and calls tools");
    }
    TokenUsage usage = reply.usage();
    if (usage != null && usage.input() < TOOL_TOKENS) {
      return new Finding(
          Level.FAILED,
          "the server drops tools: it counted only %d tokens of the prompt. Use a chat template that supports tools"
              .formatted(usage.input()));
    }
    return new Finding(
        Level.WARNING,
        config.name()
            + " answers, but did not call the tool: "
            + (reply.finish() == Reply.Finish.TRUNCATED
                ? "its reply was cut off first"
                : "it may be too small, or the server may lack a parser for its calls"));
  }

  /** The least that the server states. llama.cpp and Ollama state it beside their /v1. */
  private OptionalInt context() throws InterruptedException {
    Stream<JsonNode> entries = listed("/models", "data");
    JsonNode slot = MissingNode.getInstance();
    if (model instanceof HttpModel && config.vendor() == Vendor.OTHER) {
      String root = config.baseUrl().getPath().matches(".*/v1/*") ? "/.." : "";
      slot = describe(root + "/props").at("/default_generation_settings/n_ctx");
      entries = Stream.concat(entries, listed(root + "/api/ps", "models"));
    }
    Stream<JsonNode> stated =
        entries
            .filter(
                entry -> List.of(config.name(), config.name() + ":latest").contains(name(entry)))
            .flatMap(entry -> CONTEXT_FIELDS.stream().map(entry::at));
    return Stream.concat(stated, Stream.of(slot))
        .mapToInt(JsonNode::asInt)
        .filter(tokens -> tokens > 0)
        .min();
  }

  private static String name(JsonNode entry) {
    return entry.path("id").asText(entry.path("name").asText());
  }

  private Stream<JsonNode> listed(String path, String field) throws InterruptedException {
    return describe(path).path(field).valueStream();
  }

  private JsonNode describe(String path) throws InterruptedException {
    try {
      return model instanceof HttpModel http
          ? http.describe(path, PATIENCE)
          : MissingNode.getInstance();
    } catch (ModelException notOffered) {
      return MissingNode.getInstance();
    }
  }
}
