package dev.muster.kernel.replay;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.ToolResult;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.StepHead;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.journal.StepStatus;
import dev.muster.schemas.task.ErrorClass;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiPredicate;

/** The results that recorded tasks got, found by a step's name and input. */
public final class RecordedCalls {
  private final Map<String, Deque<Committed>> steps = new HashMap<>();

  public RecordedCalls(List<Recording> originals) {
    this(originals, (original, step) -> false);
  }

  public RecordedCalls(List<Recording> originals, BiPredicate<Recording, Committed> leftOut) {
    for (Recording original : originals) {
      for (Committed step : original.steps()) {
        StepHead head = step.getStep();
        if (head.getKind() != StepKind.RUNTIME
            && head.getKind() != StepKind.METERED
            && step.getStatus() != StepStatus.REFUSED
            && !leftOut.test(original, step)) {
          equalTo(head.getName(), original.read(head.getInput())).add(step);
        }
      }
    }
  }

  /** What a tool answers in the place of a call that was never recorded. */
  public static ToolResult notRecorded(String rerun) {
    return ToolResult.failure(
        ErrorClass.SEMANTIC,
        "not_recorded",
        "The original run made no such call, and a " + rerun + " cannot make it.");
  }

  /** The ledger's and memory's steps come from the record. All other bookkeeping runs again. */
  public Optional<Committed> sharedStateStep(
      int number, StepKind kind, String name, JsonNode input) {
    return kind == StepKind.RECORD && (name.startsWith("ledger.") || name.startsWith("memory."))
        ? next(name, input)
        : Optional.empty();
  }

  /** Equal calls get their results in the recorded order, and then the last one again. */
  public synchronized Optional<Committed> next(String name, JsonNode input) {
    Deque<Committed> recorded = equalTo(name, input);
    return Optional.ofNullable(recorded.size() > 1 ? recorded.poll() : recorded.peek());
  }

  private Deque<Committed> equalTo(String name, JsonNode input) {
    return steps.computeIfAbsent(name + " " + Hashes.ofJson(input), absent -> new ArrayDeque<>());
  }
}
