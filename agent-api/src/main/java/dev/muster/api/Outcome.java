package dev.muster.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.util.List;

/** How one run of an agent ends. */
public sealed interface Outcome {
  /**
   * The agent's own report. The runtime fills in identity, times and usage, and downgrades a
   * success that fails the request's output schema or acceptance, or cites evidence that does not
   * exist.
   */
  record Reported(Report report) implements Outcome {}

  /** The agent gives up its slot, and runs again when a message or a child's result arrives. */
  record Waiting() implements Outcome {}

  /**
   * The agent has no report, so one is made from its saved progress. A transient error is tried
   * again while retries remain.
   */
  record Failed(Reason reason, ErrorClass errorClass, String message) implements Outcome {}

  static Outcome succeeded(String summary, JsonNode output) {
    return new Reported(report(Status.SUCCEEDED, summary, output).build());
  }

  static Outcome partial(String summary, JsonNode output, List<Gap> gaps) {
    return new Reported(report(Status.PARTIAL, summary, output).setGaps(gaps).build());
  }

  static Outcome failed(ErrorClass errorClass, String message) {
    return new Failed(Reason.ERROR, errorClass, message);
  }

  private static Report.Builder report(Status status, String summary, JsonNode output) {
    return Report.newBuilder()
        .setStatus(status)
        .setSummary(summary)
        .setOutput(output.isMissingNode() ? null : output.toString());
  }
}
