package dev.muster.cli.debug;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.Output;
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

/** Prints a task's output and its model's replies, from its journal and its deltas. */
public final class TaskFollower implements AutoCloseable {
  private static final Duration PAUSE = Duration.ofMillis(250);
  private static final int PAGE = 1000;

  /** A journal may lag behind its task's report. An attempt that could not begin never ends one. */
  private static final Duration MOST_LAG = Duration.ofSeconds(10);

  private final Api api;
  private final String task;
  private final LogView view;
  private @Nullable DeltaReader deltas;
  private @Nullable Long incarnation;
  private long entriesRead;
  private int attemptsEnded;

  /** {@code headings} say which step each piece of text comes from. */
  public TaskFollower(Stack stack, Output output, String task, boolean headings) {
    this.api = stack.api();
    this.task = task;
    this.view =
        new LogView(output, payload -> Journals.read(payload, stack.artifacts()::get), headings);
  }

  /** Prints what the journal has gained. Returns the scheduler's detail, which that may outlive. */
  public Optional<JsonNode> read() {
    Optional<JsonNode> detail = api.find(Route.TASK.path(task));
    if (entriesRead == 0) {
      incarnation = detail.map(known -> known.at("/task/incarnation").asLong()).orElse(null);
    }
    readJournal();
    return detail;
  }

  /** As {@link #read}, after a moment in which the model's text is printed as it comes. */
  public Optional<JsonNode> follow() throws InterruptedException {
    if (deltas == null) {
      deltas = new DeltaReader(api, task);
    }
    for (Instant until = Instant.now().plus(PAUSE); Instant.now().isBefore(until); ) {
      deltas.take(PAUSE).forEach(view::add);
      view.showDeltas();
    }
    return read();
  }

  /** Prints the rest of what a task that is not running has done. */
  public void catchUp(JsonNode detail) throws InterruptedException {
    Instant deadline = Instant.now().plus(MOST_LAG);
    while (attemptsEnded < detail.at("/task/attempt").asInt() && Instant.now().isBefore(deadline)) {
      Thread.sleep(PAUSE);
      readJournal();
    }
  }

  /** Ends an open line, and says whether there was anything to print. */
  public boolean endLine() {
    return view.finish();
  }

  /** Whether the model called no tool in the last reply that was printed. */
  public boolean hasShownAnswer() {
    return view.hasShownAnswer();
  }

  boolean hasJournal() {
    return entriesRead > 0;
  }

  private void readJournal() {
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

  @Override
  public void close() {
    if (deltas != null) {
      deltas.close();
    }
  }
}
