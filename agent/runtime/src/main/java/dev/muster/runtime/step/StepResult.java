package dev.muster.runtime.step;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.api.BudgetExhaustedException;
import dev.muster.api.StepException;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.journal.StepStatus;
import dev.muster.schemas.task.TaskError;
import org.jspecify.annotations.Nullable;

/** How a step ended, live or from the journal. */
record StepResult(int number, StepStatus status, JsonNode value, @Nullable TaskError error) {

  static StepResult done(int number, JsonNode value) {
    return new StepResult(number, StepStatus.DONE, value, null);
  }

  static StepResult failed(int number, StepException failure) {
    StepStatus status =
        failure instanceof BudgetExhaustedException ? StepStatus.REFUSED : StepStatus.FAILED;
    JsonNode value =
        failure instanceof ToolFailure tool
            ? Payloads.asRecorded(tool.result())
            : NullNode.getInstance();
    return new StepResult(
        number,
        status,
        value,
        new TaskError(failure.errorClass(), Texts.brief(failure.getMessage())));
  }

  JsonNode orThrow() {
    if (error == null) {
      return value;
    }
    throw status == StepStatus.REFUSED
        ? new BudgetExhaustedException(error.getMessage())
        : new StepException(error.getKind(), error.getMessage());
  }
}
