package dev.muster.cli.debug;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Prompt;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.Outline;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.Tone;
import dev.muster.cli.output.Words;
import dev.muster.kernel.replay.Recording;
import dev.muster.schemas.common.Money;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.Payload;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.Usage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Shows a journal's steps: in a few lines each, or one in full. */
record StepView(Output output, Recording recording) {
  private static final int WIDTH = 160;
  private static final String INDENT = "      ";

  void brief(Committed step) {
    output.json(json(step));
    heading(step);
    lines(step).forEach(line -> output.line(INDENT + SafeText.line(line, WIDTH)));
  }

  /** With the exact context, for a model call that has one. */
  void full(Committed step, @Nullable Prompt context) {
    ObjectNode json = json(step);
    if (context != null) {
      json.set("context", json(context));
    }
    output.json(json);
    heading(step);
    if (context == null) {
      section("Input", Outline.of(json.path("input")));
      section("Result", Outline.of(json.path("result")));
    } else {
      context(context);
      section("Step", lines(step).stream().flatMap(String::lines).toList());
    }
  }

  /** A value in the artifact store is named and not fetched: it is large, or sensitive. */
  static JsonNode value(Payload payload) {
    return payload.getRef() == null
        ? PlainJson.parse(Objects.requireNonNullElse(payload.getJson(), "null"))
        : Api.body().put("artifact", payload.getRef());
  }

  ObjectNode json(Committed step) {
    ObjectNode json =
        PlainJson.toTree(step.getStep())
            .put("id", recording.request().getTaskId() + "#" + step.getStep().getNumber());
    json.setAll(PlainJson.toTree(step).<ObjectNode>without("step"));
    json.set("cost", PlainJson.toTree(recording.cost(step)));
    json.set("input", value(step.getStep().getInput()));
    return json.set("result", value(step.getResult()));
  }

  private static JsonNode json(Prompt context) {
    ObjectNode json =
        Api.body()
            .put("system", context.system())
            .put("max_output_tokens", context.maxOutputTokens());
    json.set("tools", PlainJson.mapper().valueToTree(context.tools()));
    ArrayNode messages = json.putArray("messages");
    for (Prompt.Message message : context.messages()) {
      switch (message) {
        case Prompt.User user ->
            messages.addObject().put("role", "user").put("content", user.text());
        case Prompt.Exchange exchange -> {
          messages.addObject().put("role", "assistant").set("raw", exchange.reply().raw());
          exchange
              .results()
              .forEach(
                  result ->
                      messages
                          .addObject()
                          .put("role", "tool")
                          .put("call_id", result.callId())
                          .put("content", result.content()));
        }
      }
    }
    return json;
  }

  private void heading(Committed step) {
    Usage cost = recording.cost(step);
    List<String> notes = new ArrayList<>();
    if (cost.getTokens() > 0) {
      notes.add(
          Words.count(cost.getTokens(), "token")
              + (cost.getCachedTokens() > 0 ? " (" + cost.getCachedTokens() + " cached)" : ""));
    }
    if (cost.getCostMicros() > 0) {
      notes.add(Money.dollars(cost.getCostMicros()));
    }
    long lost = cost.getTokens() - step.getCost().getTokens();
    if (lost > 0) {
      notes.add(Words.count(lost, "token") + " of that for earlier tries");
    }
    notes.add(Words.span(Duration.ofMillis(step.getDurationMs())));
    if (step.getPrincipal() != null) {
      notes.add("decided by " + step.getPrincipal());
    }
    String name =
        (step.getStep().getKind() == StepKind.UNDO ? "undo " : "") + step.getStep().getName();
    output.line(
        step.getError() == null ? Tone.HEADING : Tone.BAD,
        SafeText.line("%-5s %s".formatted("#" + step.getStep().getNumber(), name)),
        "  " + String.join(", ", notes));
  }

  /** What went in and what came out. */
  List<String> lines(Committed step) {
    JsonNode input = value(step.getStep().getInput());
    JsonNode result = value(step.getResult());
    List<String> lines = new ArrayList<>();
    if (Recording.isModelCall(step)) {
      lines.add(
          input.has("last")
              ? (input.has("differs") ? "asked, unlike an earlier run: " : "asked: ")
                  + input.path("last").asText()
              : "%s; context of about %d tokens, segment %d"
                  .formatted(
                      Words.plain(input.path("phase").asText()),
                      input.path("tokens").asLong(),
                      input.path("segment").asInt()));
      if (result.hasNonNull("model")) {
        lines.add("answered by " + result.path("model").asText());
      }
      if (input.has("left_out")) {
        lines.add(
            "left out: "
                + input
                    .path("left_out")
                    .valueStream()
                    .map(JsonNode::asText)
                    .collect(joining(", ")));
      }
      lines.addAll(reply(result.path("reply")));
    } else if (!input.isNull()) {
      lines.add(input.toString());
    }
    TaskError error = step.getError();
    if (error != null) {
      lines.add(
          "-> "
              + Words.plain(step.getStatus())
              + " ("
              + Words.plain(error.getKind())
              + "): "
              + error.getMessage());
    } else if (!result.isNull() && !result.has("reply")) {
      lines.add("-> " + (result.has("summary") ? result.path("summary").asText() : result));
    }
    return lines;
  }

  private static List<String> reply(JsonNode reply) {
    List<String> lines = new ArrayList<>();
    if (!reply.path("text").asText().isBlank()) {
      lines.add("says " + reply.path("text").asText().strip());
    }
    reply
        .path("calls")
        .forEach(
            call ->
                lines.add(
                    "calls " + call.path("name").asText() + " " + call.path("arguments").asText()));
    if (!reply.path("finish").asText("COMPLETE").equals("COMPLETE")) {
      lines.add("the reply was " + Words.plain(reply.path("finish").asText()));
    }
    return lines;
  }

  private void context(Prompt context) {
    section("System", context.system().lines().toList());
    section(
        "Tools",
        context.tools().stream()
            .map(tool -> tool.name() + ": " + tool.description() + " " + tool.input())
            .toList());
    for (Prompt.Message message : context.messages()) {
      switch (message) {
        case Prompt.User user -> section("User", user.text().lines().toList());
        case Prompt.Exchange exchange -> {
          section("Assistant", reply(PlainJson.mapper().valueToTree(exchange.reply())));
          exchange
              .results()
              .forEach(
                  result ->
                      section("Result of " + result.callId(), result.content().lines().toList()));
        }
      }
    }
  }

  private void section(String title, List<String> lines) {
    output.line(Tone.QUIET, "  " + title + ":", "");
    lines.forEach(line -> output.line(INDENT + line));
  }

  static String usage(Usage usage) {
    return String.join(
        ", ",
        Words.count(usage.getSteps(), "step"),
        Words.count(usage.getToolCalls(), "tool call"),
        Words.count(usage.getTokens(), "token"),
        Money.dollars(usage.getCostMicros()));
  }
}
