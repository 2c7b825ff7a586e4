package dev.muster.cli.tasks;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.Words;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Shows on stderr how submitted tasks are getting on, and calls out any that need a person. */
public final class Progress {
  static final long REDRAW_MILLIS = 100;
  private static final Duration LOG_EVERY = Duration.ofSeconds(5);
  private static final Duration ASK_EVERY = Duration.ofSeconds(2);
  private static final int MOST_ASKED = 10;
  private static final Set<String> NEEDS_PERSON =
      Set.of("APPROVAL", "UNKNOWN_OUTCOME", "INPUT", "NO_WORKER", "MODEL");

  private final Output output;
  private final Stack stack;
  private final Tally tally;
  private final long started = System.nanoTime();
  private final Map<String, List<String>> told = new HashMap<>();
  private Duration asked = Duration.ZERO;
  private Duration logged = Duration.ZERO;
  private String lastLogged = "";

  public Progress(Output output, Stack stack, Set<String> roots) {
    this.output = output;
    this.stack = stack;
    this.tally = new Tally(roots);
  }

  public void begin(String root) {
    tally.begin(root);
  }

  /** Shows progress until a root has its report. */
  public Report await(CompletableFuture<Report> pending)
      throws InterruptedException, ExecutionException {
    while (true) {
      try {
        Report report = pending.get(REDRAW_MILLIS, TimeUnit.MILLISECONDS);
        end(report.getTaskId(), report.getStatus());
        return report;
      } catch (TimeoutException stillRunning) {
        show();
      }
    }
  }

  public void add(Event event) {
    tally.add(event);
  }

  void end(String root, Status status) {
    tally.end(root, status);
  }

  /** Redraws a terminal's status line; a log gets a line now and then, if anything has changed. */
  void show() {
    Duration elapsed = elapsed();
    if (elapsed.minus(asked).compareTo(ASK_EVERY) >= 0) {
      asked = elapsed;
      tally.takeIdle(MOST_ASKED).forEach(this::callOut);
    }
    String line = tally.line();
    if (output.isTerminal()) {
      output.status(line + ", " + Words.span(elapsed));
    } else if (elapsed.minus(logged).compareTo(LOG_EVERY) >= 0 && !line.equals(lastLogged)) {
      output.note(line + ", " + Words.span(elapsed));
      logged = elapsed;
      lastLogged = line;
    }
  }

  Duration elapsed() {
    return Duration.ofNanos(System.nanoTime() - started);
  }

  private void callOut(String task) {
    describe(task)
        .filter(detail -> NEEDS_PERSON.contains(detail.at("/why/blocker").asText()))
        .ifPresent(
            detail -> {
              List<String> remedies = Remedies.of(detail, stack);
              // Tasks of one agent lack the same worker or model, so that is said once.
              String subject = remedies.isEmpty() ? "agent " + detail.at("/task/agent") : task;
              if (!remedies.equals(told.put(subject, remedies))) {
                output.note(task + ": " + detail.at("/why/message").asText());
                remedies.forEach(line -> output.note("  " + line));
              }
            });
  }

  /** The wait rests on Kafka alone, so it goes on when HTTP is down or closed to this user. */
  private Optional<JsonNode> describe(String task) {
    try {
      return stack.isKafkaOnly() ? Optional.empty() : stack.api().find(Route.TASK.path(task));
    } catch (CliException e) {
      return Optional.empty();
    }
  }
}
