package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.TextTable;
import dev.muster.cli.output.Words;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.routes.Route;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code muster ps}. */
@Command(name = "ps", description = "List unfinished tasks, and why each is not running.")
public final class PsCommand extends StackCommand {
  private static final int SHOWN = 200;
  private static final int NOTE_LIMIT = 80;
  private static final List<String> TASK_KEYS =
      List.of(
          "task_id",
          "run_id",
          "parent_id",
          "agent",
          "phase",
          "status",
          "reason",
          "generation",
          "attempt",
          "worker_id",
          "since_ms",
          "usage");

  @Option(
      names = {"-a", "--all"},
      description = "Include those that have ended.")
  private boolean all;

  @Option(names = "--run", paramLabel = "RUN", description = "Only this run's tasks.")
  private @Nullable String run;

  @Option(names = "--runs", description = "List runs instead.")
  private boolean runs;

  @Option(names = "--workers", description = "List workers instead.")
  private boolean workers;

  @Override
  protected int run(Stack stack) {
    if ((runs ? 1 : 0) + (workers ? 1 : 0) + (run != null ? 1 : 0) > 1) {
      throw CliException.badInput("Give only one of --run, --runs and --workers.");
    }
    Api api = stack.api();
    if (workers) {
      output.list(
          api.get(Route.OVERVIEW.path()).path("workers"),
          new TextTable("WORKER", "HOST", "RUNNING", "AGENTS"),
          PsCommand::workerRow,
          "No worker has joined.");
    } else if (runs) {
      output.list(
          capped(api.pages(Urls.with(Route.RUNS.path(), "live", all ? null : true), "runs")),
          new TextTable(
              "RUN", "STATE", "AGE", "TASKS", "RUNNING", "SUCCEEDED", "PARTIAL", "FAILED"),
          PsCommand::runRow,
          all ? "No runs." : "No unfinished runs; --all lists ended ones.");
    } else {
      listTasks(api);
    }
    return Exit.OK;
  }

  private void listTasks(Api api) {
    if (!output.isJson()) {
      output.line(headline(api.get(Route.OVERVIEW.path())) + "\n");
    }
    var table = new TextTable("TASK", "RUN", "AGENT", "STATE", "FOR", "NOTE");
    for (JsonNode row : capped(all && run == null ? tasksOfEveryRun(api) : tasks(api, run))) {
      if (output.isJson()) {
        output.json(flat(row));
      } else {
        table.row(taskRow(row));
      }
    }
    output.table(table, all ? "No tasks." : "No unfinished tasks; --all lists ended ones.");
  }

  /** What a script wants of a task, without the scheduler's bookkeeping. */
  private static JsonNode flat(JsonNode row) {
    ObjectNode task = row.withObjectProperty("task").retain(TASK_KEYS);
    task.set("goal", row.get("goal"));
    task.set("progress", row.get("progress"));
    return task.setAll(row.withObjectProperty("why"));
  }

  private Iterable<JsonNode> tasks(Api api, @Nullable String ofRun) {
    String path = Urls.with(Route.TASKS.path(), "limit", SHOWN + 1, "run", ofRun);
    return api.pages(Urls.with(path, "live", all ? null : true), "tasks");
  }

  /** Ended tasks are listed only by their run. */
  private Iterable<JsonNode> tasksOfEveryRun(Api api) {
    return () ->
        StreamSupport.stream(api.pages(Route.RUNS.path(), "runs").spliterator(), false)
            .map(each -> tasks(api, each.path("run_id").asText()))
            .flatMap(tasks -> StreamSupport.stream(tasks.spliterator(), false))
            .limit(output.isJson() ? Long.MAX_VALUE : SHOWN + 1)
            .toList()
            .iterator();
  }

  /** A program gets every item; a person gets a screenful or two. */
  private Iterable<JsonNode> capped(Iterable<JsonNode> items) {
    if (output.isJson()) {
      return items;
    }
    List<JsonNode> first = new ArrayList<>();
    Iterator<JsonNode> rest = items.iterator();
    while (first.size() < SHOWN && rest.hasNext()) {
      first.add(rest.next());
    }
    if (rest.hasNext()) {
      output.note("Showing the first " + SHOWN + "; --json prints them all.");
    }
    return first;
  }

  private static String headline(JsonNode overview) {
    return "%d of %d slots in use, %d queued, %s."
        .formatted(
            overview.at("/totals/running").asLong(),
            overview.at("/limits/slots").asLong(),
            overview.at("/totals/queued").asLong(),
            Words.count(overview.path("workers").size(), "worker"));
  }

  private static List<String> taskRow(JsonNode row) {
    JsonNode task = row.path("task");
    String phase = task.path("phase").asText();
    return List.of(
        task.path("task_id").asText(),
        task.path("run_id").asText(),
        task.path("agent").asText(),
        Words.plain(phase.equals("ENDED") ? task.path("status").asText(phase) : phase),
        Words.since(task.path("since_ms").asLong()),
        SafeText.line(noteOn(row), NOTE_LIMIT));
  }

  private static String noteOn(JsonNode row) {
    JsonNode progress = row.path("progress");
    String done =
        progress.hasNonNull("total")
            ? progress.path("done").asLong() + "/" + progress.path("total").asLong() + " "
            : "";
    String reason = row.at("/task/reason").asText("REPORTED");
    return switch (row.at("/why/blocker").asText()) {
      case "NONE" -> done + progress.path("summary").asText(row.path("goal").asText());
      case "ENDED" -> reason.equals("REPORTED") ? row.path("goal").asText() : Words.plain(reason);
      default -> done + row.at("/why/message").asText();
    };
  }

  private static List<String> runRow(JsonNode run) {
    String state = run.path("live").asLong() > 0 ? "live" : "ended";
    return List.of(
        run.path("run_id").asText(),
        run.path("stopped").asBoolean() ? "stopped" : state,
        Words.since(run.path("created_ms").asLong()),
        run.path("tasks").asText(),
        run.path("running").asText(),
        run.path("succeeded").asText(),
        run.path("partial").asText(),
        run.path("failed").asText());
  }

  private static List<String> workerRow(JsonNode worker) {
    JsonNode state = worker.path("state");
    return List.of(
        state.path("worker_id").asText(),
        worker.at("/offer/host").asText(),
        state.path("running").asText()
            + " of "
            + state.path("capacity").asText()
            + (state.path("draining").asBoolean() ? ", draining" : ""),
        String.join(", ", worker.at("/offer/agents").findValuesAsText("name")));
  }
}
