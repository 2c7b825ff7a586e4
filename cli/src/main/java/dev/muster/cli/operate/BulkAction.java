package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.Words;
import dev.muster.cli.search.TaskFilters;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.routes.Route;
import java.io.Console;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Stops or resumes every task that a search finds. The scheduler decides on each. */
enum BulkAction {
  STOP(Route.STOP_MANY, "Stop", "Stopping"),
  RESUME(Route.RESUME_MANY, "Resume", "Resumed");

  private static final int PAGE = 1_000;
  private static final int MOST_SKIPS_SHOWN = 20;

  private final Route route;
  private final String verb;
  private final String result;

  BulkAction(Route route, String verb, String result) {
    this.route = route;
    this.verb = verb;
    this.result = result;
  }

  int run(Api api, TaskFilters filters, ObjectNode body, boolean confirmed, Output output) {
    List<JsonNode> tasks = matches(api, filters);
    String count = Words.count(tasks.size(), "task");
    output.note(count + (tasks.size() == 1 ? " matches." : " match."));
    if (tasks.isEmpty()) {
      return Exit.OK;
    }
    if (!confirmed && !asks(verb + " " + count + "? [y/N] ", output)) {
      throw CliException.badInput("Nothing was changed. Add --yes to go ahead.");
    }
    int skipped = 0;
    for (int from = 0; from < tasks.size(); from += PAGE) {
      output.status(from + " of " + count);
      body.putArray("tasks").addAll(tasks.subList(from, Math.min(from + PAGE, tasks.size())));
      for (JsonNode outcome : api.send(route, body).path("outcomes")) {
        output.json(outcome);
        if (outcome.path("skipped").asBoolean() && ++skipped <= MOST_SKIPS_SHOWN) {
          output.line("Skipped: " + outcome.path("message").asText());
        }
      }
    }
    if (skipped > MOST_SKIPS_SHOWN) {
      output.line("And %d more; --json gives each reason.".formatted(skipped - MOST_SKIPS_SHOWN));
    }
    output.line(
        "%s %s; skipped %d."
            .formatted(result, Words.count(tasks.size() - skipped, "task"), skipped));
    return Exit.OK;
  }

  /**
   * The oldest first, so that tasks with one key keep their order, and a parent is stopped before
   * it hears of a child's end. A child is resumed before its parent, which may try it again itself.
   */
  private List<JsonNode> matches(Api api, TaskFilters filters) {
    List<JsonNode> found = new ArrayList<>();
    for (JsonNode task :
        api.pages(Urls.with(filters.search(this == STOP), "limit", PAGE), "tasks")) {
      found.add(((ObjectNode) task).retain("task_id", "incarnation", "generation", "parent_id"));
    }
    return found.reversed().stream()
        .sorted(Comparator.comparing(task -> this == RESUME && !task.hasNonNull("parent_id")))
        .<JsonNode>map(task -> ((ObjectNode) task).without("parent_id"))
        .toList();
  }

  @SuppressWarnings("SystemConsoleNull") // Java 21 gives null without a terminal.
  private static boolean asks(String question, Output output) {
    Console console = System.console();
    return console != null
        && output.isTerminal()
        && String.valueOf(console.readLine("%s", question)).strip().matches("(?i)y|yes");
  }
}
