package dev.muster.cli.tasks;

import dev.muster.cli.output.Output;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.Words;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.ApprovalState;
import dev.muster.schemas.task.Status;
import java.net.URI;
import java.time.Duration;
import java.util.Set;

/** Shows on stderr how submitted tasks are getting on, and calls out what waits for a person. */
final class Progress {
  private static final Duration LOG_EVERY = Duration.ofSeconds(5);
  private static final int ARGUMENTS_LIMIT = 400;

  private final Output output;
  private final URI server;
  private final Tally tally;
  private final long started = System.nanoTime();
  private Duration logged = Duration.ZERO;
  private String lastLogged = "";

  Progress(Output output, URI server, Set<String> roots) {
    this.output = output;
    this.server = server;
    this.tally = new Tally(roots);
  }

  synchronized void add(Event event) {
    if (!tally.add(event)) {
      return;
    }
    switch (event.getBody()) {
      case Approval approval when approval.getState() == ApprovalState.PENDING ->
          output.note(
              "%s needs approval to call %s %s%n  muster approve %s --server %s   (or: deny)"
                  .formatted(
                      approval.getTaskId(),
                      approval.getTool(),
                      SafeText.line(approval.getArguments(), ARGUMENTS_LIMIT),
                      approval.getId(),
                      server));
      default -> {}
    }
  }

  synchronized void end(String root, Status status) {
    tally.end(root, status);
  }

  /** Redraws a terminal's status line; a log gets a line now and then, if anything has changed. */
  synchronized void show() {
    String line = tally.line();
    Duration elapsed = elapsed();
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
}
