package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.TextTable;
import dev.muster.cli.output.Tone;
import dev.muster.cli.output.Words;
import dev.muster.schemas.common.Money;
import dev.muster.schemas.routes.Route;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code muster triggers}. */
@Command(name = "triggers", description = "Show how each trigger is doing, or pause or resume one.")
public final class TriggersCommand extends StackCommand {
  // Not subcommands, which would not see a --server that stands before them.
  @Parameters(
      index = "0",
      arity = "0..1",
      paramLabel = "ACTION",
      description = "pause, to start no more tasks, or resume.")
  private @Nullable String verb;

  @Parameters(index = "1", arity = "0..1", paramLabel = "NAME", description = "The trigger.")
  private @Nullable String name;

  @Override
  protected int run(Stack stack) {
    if (verb == null) {
      list(stack.api().get(Route.TRIGGER_LIST.path()).path("triggers"));
      return Exit.OK;
    }
    if (name == null || !List.of("pause", "resume").contains(verb)) {
      throw CliException.badInput("Use 'muster triggers', or add 'pause NAME' or 'resume NAME'.");
    }
    boolean pause = verb.equals("pause");
    output.json(
        stack.api().send(pause ? Route.PAUSE_TRIGGER : Route.RESUME_TRIGGER, Api.body(), name));
    output.line(name + (pause ? " is paused. Tasks that it has started go on." : " is running."));
    return Exit.OK;
  }

  private void list(JsonNode triggers) {
    var table =
        new TextTable(
            "TRIGGER",
            "SOURCE",
            "STATE",
            "LAG",
            "PENDING",
            "BACKLOG",
            "TASKS",
            "FAILED",
            "REJECTED",
            "SPENT",
            "NEXT");
    for (JsonNode trigger : triggers) {
      output.json(trigger);
      table.row(
          trigger.path("name").asText(),
          trigger.path("source").asText(),
          state(trigger),
          trigger.path("lag").asText(""),
          trigger.path("pending").asText(),
          trigger.path("backlog").asText(),
          trigger.path("accepted").asText(),
          trigger.path("failed").asText(),
          String.valueOf(
              trigger.path("rejected").asLong() + trigger.path("undeliverable").asLong()),
          Money.dollars(trigger.path("cost_micros").asLong()),
          next(trigger.path("next_firing")));
    }
    output.table(table, "No triggers. Add them under 'triggers' in muster.yaml.");
    for (JsonNode trigger : triggers) {
      for (JsonNode problem : trigger.path("problems")) {
        output.line(Tone.BAD, trigger.path("name").asText(), ": " + problem.asText());
      }
    }
  }

  private static String state(JsonNode trigger) {
    if (trigger.path("paused").asBoolean()) {
      return "paused";
    }
    boolean full = trigger.path("pending").asInt() >= trigger.path("max_pending").asInt();
    return full || !trigger.path("problems").isEmpty() ? "waiting" : "running";
  }

  private static String next(JsonNode firing) {
    if (!firing.isTextual()) {
      return "";
    }
    Duration left = Duration.between(Instant.now(), Instant.parse(firing.asText()));
    return left.isNegative() ? "due for " + Words.span(left.abs()) : "in " + Words.span(left);
  }
}
