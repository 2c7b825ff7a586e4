package dev.muster.cli.search;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.TextTable;
import dev.muster.cli.output.Words;
import dev.muster.schemas.common.Urls;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code muster tasks}. */
@Command(name = "tasks", description = "Search all tasks, the last accepted first.")
public final class TasksCommand extends StackCommand {
  private static final int PAGE = 1_000;
  private static final int TEXT_WIDTH = 70;

  @Mixin private TaskFilters filters;

  @Option(names = "--limit", paramLabel = "N", description = "The most to print (default 100).")
  private int limit = 100;

  @Option(names = "--after", paramLabel = "PLACE", description = "Go on where a search stopped.")
  private @Nullable String after;

  @Override
  protected int run(Stack stack) {
    if (limit < 1) {
      throw CliException.badInput("--limit must be at least 1.");
    }
    var table = new TextTable("TASK", "AGENT", "STATE", "WHEN", "GOAL OR PROBLEM");
    int shown = 0;
    long total;
    do {
      String search = filters.search(false);
      JsonNode page =
          stack
              .api()
              .get(Urls.with(search, "limit", Math.min(PAGE, limit - shown), "after", after));
      for (JsonNode task : page.path("tasks")) {
        output.json(task);
        if (!output.isJson()) {
          table.row(cells(task));
        }
        shown++;
      }
      total = page.path("total").asLong();
      after = page.path("next").textValue();
    } while (after != null && shown < limit && !output.isClosed());
    output.table(table, "No task matches.");
    if (after != null) {
      output.note(
          "That is %d of %s. For more, raise --limit or add --after %s."
              .formatted(shown, Words.count(total, "task"), after));
    }
    return Exit.OK;
  }

  private static List<String> cells(JsonNode task) {
    String state = Words.plain(task.path(task.hasNonNull("status") ? "status" : "state").asText());
    String reason = task.path("reason").asText("REPORTED");
    String time = task.path(task.hasNonNull("ended_at") ? "ended_at" : "accepted_at").asText();
    return List.of(
        task.path("task_id").asText(),
        task.path("agent").asText(),
        reason.equals("REPORTED") ? state : state + " (" + Words.plain(reason) + ")",
        Words.since(Instant.parse(time).toEpochMilli()) + " ago",
        SafeText.line(
            task.path(task.hasNonNull("problem") ? "problem" : "goal").asText(), TEXT_WIDTH));
  }
}
