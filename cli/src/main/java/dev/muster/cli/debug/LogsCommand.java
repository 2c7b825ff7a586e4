package dev.muster.cli.debug;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.journal.Ended;
import dev.muster.schemas.journal.Fence;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import dev.muster.stack.Journals;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code muster logs}. */
@Command(
    name = "logs",
    description = "Show what a task's programs printed, and what its model said.")
public final class LogsCommand extends StackCommand {
  private static final Duration PAUSE = Duration.ofMillis(250);
  private static final int PAGE = 1000;

  /** A journal may lag behind its task's report. An attempt that could not begin never ends one. */
  private static final Duration MOST_LAG = Duration.ofSeconds(10);

  @Parameters(paramLabel = "TASK", description = "A task's id.")
  private String task;

  @Option(
      names = {"-f", "--follow"},
      description = "Go on until the task ends, with the model's text as it comes.")
  private boolean follow;

  private @Nullable Long incarnation;
  private long entriesRead;
  private int attemptsEnded;

  @Override
  protected int run(Stack stack) throws InterruptedException {
    Api api = stack.api();
    var view = new LogView(output, payload -> Journals.read(payload, stack.artifacts()::get));
    // The journal outlives the scheduler's record of the task.
    Optional<JsonNode> state = state(api);
    incarnation = state.map(known -> known.path("incarnation").asLong()).orElse(null);
    readOn(api, view);
    if (state.isEmpty() && entriesRead == 0) {
      throw CliException.badInput("There is no task " + Spelling.quote(task) + ".");
    }
    if (follow && isLive(state)) {
      state = followToEnd(api, view);
    }
    if (state.isPresent() && !isLive(state)) {
      awaitJournal(api, view, state.get().path("attempt").asInt());
    }
    if (!view.finish()) {
      output.note(task + " has printed nothing.");
    }
    return Exit.OK;
  }

  private Optional<JsonNode> followToEnd(Api api, LogView view) throws InterruptedException {
    try (var deltas = new DeltaReader(api, task)) {
      while (true) {
        for (Instant until = Instant.now().plus(PAUSE); Instant.now().isBefore(until); ) {
          deltas.take(PAUSE).forEach(view::add);
          view.showDeltas();
        }
        Optional<JsonNode> state = state(api);
        readOn(api, view);
        if (!isLive(state) || output.isClosed()) {
          return state;
        }
      }
    }
  }

  private void awaitJournal(Api api, LogView view, int lastAttempt) throws InterruptedException {
    Instant deadline = Instant.now().plus(MOST_LAG);
    while (attemptsEnded < lastAttempt && Instant.now().isBefore(deadline)) {
      Thread.sleep(PAUSE);
      readOn(api, view);
    }
  }

  private Optional<JsonNode> state(Api api) {
    return api.find(Route.TASK.path(task)).map(detail -> detail.path("task"));
  }

  private static boolean isLive(Optional<JsonNode> state) {
    return state.filter(known -> !known.path("phase").asText().equals("ENDED")).isPresent();
  }

  private void readOn(Api api, LogView view) {
    String path =
        Urls.with(Route.TASK_JOURNAL.path(task), "limit", PAGE, "incarnation", incarnation);
    for (boolean more = true; more; ) {
      JsonNode page = api.find(Urls.with(path, "after", entriesRead)).orElseGet(Api::body);
      for (JsonNode json : page.path("entries")) {
        JournalEntry entry = PlainJson.fromReply(json, JournalEntry.class);
        entriesRead++;
        if (entry.getBody() instanceof Ended || entry.getBody() instanceof Fence) {
          attemptsEnded = entry.getRef().getAttempt();
        }
        view.add(entry);
      }
      more = page.hasNonNull("next");
    }
  }
}
