package dev.muster.worker.backtest;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.api.Effect;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.kernel.replay.RecordedCalls;
import dev.muster.kernel.replay.Recording;
import dev.muster.runtime.step.AgentDefinition;
import dev.muster.runtime.step.AttemptAbort;
import dev.muster.runtime.step.Substitutes;
import dev.muster.runtime.step.ToolResults;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.Payload;
import dev.muster.schemas.journal.StepHead;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.journal.StepStatus;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.TaskError;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** Answers the calls with effects of one repeated task and its descendants, from the original's. */
final class RecordedAnswers {
  private static final int CALL_CHARS = 400;

  private final RecordedCalls calls;
  private final @Nullable String ledger;
  private final List<String> missed = new CopyOnWriteArrayList<>();

  RecordedAnswers(List<Recording> journals) {
    this.calls = new RecordedCalls(journals, RecordedAnswers::wasDeferred);
    this.ledger = journals.isEmpty() ? null : journals.getFirst().request().getLedger();
  }

  /** The original's ledger. */
  @Nullable String ledger() {
    return ledger;
  }

  List<String> missed() {
    return List.copyOf(missed);
  }

  Substitutes to(AgentDefinition agent) {
    return (number, kind, name, input) -> {
      var head = new StepHead(number, kind, name, new Payload(null, null));
      return switch (kind) {
        case TOOL ->
            agent.tools().stream().anyMatch(tool -> isHeldBack(tool.spec(), name))
                ? Optional.of(recorded(head, input))
                : Optional.empty();
        // Code keeps its effects in steps. A plain command's one step is the program itself.
        case STEP ->
            agent.logic() == AgentDefinition.Logic.CODE
                ? Optional.of(recorded(head, input))
                : Optional.empty();
        case UNDO -> Optional.of(step(head, ToolResult.of("Undone", NullNode.getInstance())));
        case RUNTIME -> {
          if (name.equals("ask")) {
            throw AttemptAbort.failed(
                ErrorClass.CONFIGURATION, "Nobody answers a backtest's question: " + input);
          }
          yield Optional.empty();
        }
        default -> calls.sharedStateStep(number, kind, name, input);
      };
    };
  }

  /** A repeat gets no messages, so none can hold its call back. */
  private static boolean wasDeferred(Recording original, Committed step) {
    if (step.getStep().getKind() != StepKind.TOOL || step.getError() == null) {
      return false;
    }
    ToolError error = ToolResults.fromJson(original.read(step.getResult()), "").error();
    return error != null && error.code().equals(ToolError.MESSAGE_UNREAD);
  }

  private static boolean isHeldBack(ToolSpec tool, String name) {
    return tool.name().equals(name) && (tool.effect() != Effect.NONE || tool.approval());
  }

  private Committed recorded(StepHead head, JsonNode input) {
    return calls
        .next(head.getName(), input)
        .orElseGet(
            () -> {
              missed.add(Texts.brief(head.getName() + " " + input, CALL_CHARS));
              return step(head, RecordedCalls.notRecorded("backtest"));
            });
  }

  private static Committed step(StepHead head, ToolResult result) {
    ToolError error = result.error();
    return Committed.newBuilder()
        .setStep(head)
        .setStatus(error == null ? StepStatus.DONE : StepStatus.FAILED)
        .setResult(new Payload(ToolResults.toJson(result).toString(), null))
        .setError(error == null ? null : new TaskError(error.errorClass(), error.cause()))
        .build();
  }
}
