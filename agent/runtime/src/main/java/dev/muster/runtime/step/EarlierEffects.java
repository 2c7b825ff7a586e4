package dev.muster.runtime.step;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Effect;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.rows.RowLabels;
import dev.muster.schemas.task.Usage;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The external calls that took effect in a task's earlier tries. A model that is told to try again
 * may well start over, and the same call under a new idempotency key would have its effect twice.
 */
final class EarlierEffects {
  private static final String REPEATS = "repeats";

  private record Made(boolean approved, int number, ToolResult result) {}

  private final Scope scope;
  private final Map<String, Made> calls = new HashMap<>();

  EarlierEffects(Scope scope) {
    this.scope = scope;
  }

  /** The number of the step whose call gave this result. */
  static int origin(StepResult step) {
    return step.value().path(REPEATS).asInt(step.number());
  }

  /** Takes note of each call, in order, whether it is live or from the journal. */
  void note(ToolSpec tool, JsonNode arguments, int number, ToolResult result) {
    ToolError error = result.error();
    if (error != null && !error.code().equals(ToolError.INVALID_OUTPUT)) {
      return;
    }
    if (tool.effect() == Effect.LOCAL) {
      // A test run or a deployment is other work after an edit, and its approver can tell.
      calls.values().removeIf(Made::approved);
    } else if (tool.effect() == Effect.EXTERNAL && !tool.polling() && isOfEarlierTry(number)) {
      calls.putIfAbsent(fingerprint(tool, arguments), new Made(tool.approval(), number, result));
    }
  }

  void undone(int number) {
    calls.values().removeIf(call -> call.number() == number);
  }

  /** A step that gives the earlier result, if this call was made before and has not begun. */
  Optional<Job> repeatOf(ToolSpec tool, JsonNode arguments, int number, Usage count) {
    Made call = calls.get(fingerprint(tool, arguments));
    if (call == null || number <= scope.history().lastStep()) {
      return Optional.empty();
    }
    String summary =
        "This call took effect in an earlier try, and was not made again. Its result then: "
            + call.result().summary();
    JsonNode value =
        ToolResults.toJson(call.result().withSummary(summary)).put(REPEATS, call.number());
    ToolSpec reading =
        ToolSpec.builder(tool.name(), "").effect(Effect.NONE).sensitive(tool.sensitive()).build();
    return Optional.of(
        new Job(
            StepKind.TOOL,
            tool.name(),
            arguments,
            count,
            Job.UNMETERED,
            reading,
            step -> value,
            null));
  }

  void save(ObjectNode state) {
    calls.forEach(
        (fingerprint, call) ->
            state
                .putObject(fingerprint)
                .put("approved", call.approved())
                .put("number", call.number())
                .set("result", ToolResults.toJson(call.result())));
  }

  void restore(JsonNode state) {
    state.forEachEntry(
        (fingerprint, call) -> {
          int number = call.path("number").asInt();
          ToolResult result =
              ToolResults.fromJson(
                  call.path("result"), RunningStep.evidenceId(scope.ref(), number));
          calls.put(fingerprint, new Made(call.path("approved").asBoolean(), number, result));
        });
  }

  /** What follows a success is new work. A row has only the one piece of work. */
  private boolean isOfEarlierTry(int number) {
    RecordedSteps history = scope.history();
    return number <= history.lastStepBefore(scope.dispatch().getGeneration())
        && (number > history.lastStepOfSuccess()
            || RowLabels.areIn(scope.dispatch().getRequest().getLabels()));
  }

  private static String fingerprint(ToolSpec tool, JsonNode arguments) {
    return CallFingerprint.of(tool.name(), tool.input(), arguments);
  }
}
