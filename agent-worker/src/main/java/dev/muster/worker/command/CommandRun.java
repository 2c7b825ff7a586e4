package dev.muster.worker.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Outcome;
import dev.muster.runtime.process.Finished;
import dev.muster.runtime.process.ProgramOutput;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One run of a command agent's program, as it is journalled.
 *
 * @param flaw why its output is less than what it meant to give
 * @param lostBytes how much of its output there was no room for
 * @param key its idempotency key; empty in journals of release 0.1.0
 */
record CommandRun(
    int exitCode,
    JsonNode output,
    @Nullable String flaw,
    String stderr,
    long lostBytes,
    int attempt,
    boolean toldToStop,
    String key) {
  private static final int PARTIAL = 3;
  private static final int STDERR_CHARACTERS = 2_000;
  private static final int SUMMARY_CHARACTERS = 300;

  static CommandRun of(Finished end, int attempt, boolean toldToStop, String key) {
    ProgramOutput printed = ProgramOutput.of(end.stdout());
    return new CommandRun(
        end.exitCode(),
        Texts.withoutByteOrderMark(end.stdout()).isBlank()
            ? NullNode.getInstance()
            : printed.value(),
        printed.flaw(),
        endOf(end.stderr()),
        end.truncated() ? Math.max(1, end.stdoutBytes() - end.stdout().getBytes(UTF_8).length) : 0,
        attempt,
        toldToStop,
        key);
  }

  static String endOf(String stderr) {
    String text = stderr.strip();
    return text.substring(Math.max(0, text.length() - STDERR_CHARACTERS));
  }

  static Outcome confirmed(JsonNode result) {
    return Outcome.succeeded("A person confirmed that the command took effect.", result);
  }

  JsonNode toJson() {
    ObjectNode json = JsonNodeFactory.instance.objectNode().put("exit_code", exitCode);
    json.set("output", output);
    return json.put("flaw", flaw)
        .put("stderr", stderr)
        .put("lost_bytes", lostBytes)
        .put("attempt", attempt)
        .put("told_to_stop", toldToStop)
        .put("idempotency_key", key);
  }

  static CommandRun fromJson(JsonNode json) {
    return new CommandRun(
        json.path("exit_code").asInt(),
        json.path("output"),
        json.path("flaw").textValue(),
        json.path("stderr").asText(),
        json.path("lost_bytes").asLong(),
        json.path("attempt").asInt(),
        json.path("told_to_stop").asBoolean(),
        json.path("idempotency_key").asText());
  }

  boolean isUsable() {
    return exitCode == 0 || exitCode == PARTIAL;
  }

  /** What a program printed before its timeout ended it is all that there is to keep. */
  Optional<Progress> progress() {
    return toldToStop && !isUsable() && !output.isNull()
        ? Optional.of(Progress.newBuilder().setOutput(output.toString()).build())
        : Optional.empty();
  }

  Outcome outcome(String program) {
    String ending = ending(program, stderr);
    if (toldToStop && !isUsable()) {
      return new Outcome.Failed(
          Reason.TIMED_OUT, ErrorClass.STALLED, "Stopped at its soft timeout. " + ending);
    }
    if (exitCode == Finished.TRANSIENT_EXIT) {
      return Outcome.failed(ErrorClass.TRANSIENT, ending);
    }
    Report.Builder report = Report.newBuilder().setOutput(output.toString());
    if (!isUsable()) {
      report
          .setStatus(Status.FAILED)
          .setReason(Reason.ERROR)
          .setError(new TaskError(ErrorClass.SEMANTIC, ending));
      // A long traceback names its cause at the end.
      String cause =
          ending.length() <= SUMMARY_CHARACTERS ? stderr : stderr.lines().reduce("", (a, b) -> b);
      return new Outcome.Reported(report.setSummary(summary(ending(program, cause))).build());
    }
    List<Gap> gaps = new ArrayList<>(exitCode == PARTIAL ? gaps(program) : List.of());
    if (lostBytes > 0) {
      gaps.add(
          new Gap(
              "the end of the output", "There was no room for its last " + lostBytes + " bytes."));
    } else if (flaw != null) {
      gaps.add(new Gap("output", flaw));
    }
    return new Outcome.Reported(
        report
            .setStatus(gaps.isEmpty() ? Status.SUCCEEDED : Status.PARTIAL)
            .setSummary(
                summary(program + (exitCode == 0 ? " succeeded." : " did part of its work.")))
            .setGaps(gaps)
            .build());
  }

  private String ending(String program, String printed) {
    return program + " exited with code " + exitCode + (printed.isEmpty() ? "." : ": " + printed);
  }

  /** A program that was refused a call has not done all its work, whatever its exit code says. */
  Outcome outOfBudget(String program, String shortfall) {
    if (!isUsable() || !(outcome(program) instanceof Outcome.Reported own)) {
      return new Outcome.Failed(Reason.BUDGET_EXHAUSTED, ErrorClass.SEMANTIC, shortfall);
    }
    List<Gap> gaps = new ArrayList<>(own.report().getGaps());
    gaps.add(new Gap("a call of " + program, shortfall));
    return new Outcome.Reported(
        Report.newBuilder(own.report())
            .setStatus(output.isNull() ? Status.FAILED : Status.PARTIAL)
            .setReason(Reason.BUDGET_EXHAUSTED)
            .setSummary(summary(program + " ran out of budget."))
            .setGaps(gaps)
            .build());
  }

  private String summary(String otherwise) {
    JsonNode own = output.path("summary");
    return own.isTextual() ? Texts.brief(own.asText()) : Texts.brief(otherwise, SUMMARY_CHARACTERS);
  }

  /**
   * The output's own {@code gaps}, each a text or {@code what} and {@code why}; else its stderr.
   */
  private List<Gap> gaps(String program) {
    List<Gap> named =
        output
            .path("gaps")
            .valueStream()
            .map(
                gap ->
                    new Gap(
                        gap.path("what").asText(gap.isTextual() ? gap.asText() : gap.toString()),
                        gap.path("why").asText()))
            .toList();
    if (!named.isEmpty()) {
      return named;
    }
    String unexplained =
        toldToStop ? "It was told to stop at its soft timeout." : "It did not say why.";
    return List.of(
        new Gap("part of the work of " + program, stderr.isEmpty() ? unexplained : stderr));
  }
}
