package dev.muster.runtime.step;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.StepException;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.schemas.task.ErrorClass;

/** Carries a tool's failed result out of a step's body, so that it is routed by its class. */
final class ToolFailure extends StepException {
  private static final long serialVersionUID = 1L;

  private final transient JsonNode result;
  private final String code;

  ToolFailure(ToolError error, ToolResult result, boolean sensitive) {
    // The message goes into the journal itself, where a sensitive cause must not.
    super(error.errorClass(), sensitive ? "The call failed." : error.cause(), error.retryAfter());
    this.result = ToolResults.toJson(result);
    this.code = error.code();
  }

  ToolFailure(ErrorClass errorClass, String code, String cause) {
    this(
        new ToolError(errorClass, code, cause), ToolResult.failure(errorClass, code, cause), false);
  }

  JsonNode result() {
    return result;
  }

  /** Whether the call was cut off, and may or may not have had its effect. */
  boolean leavesDoubt() {
    return code.equals(ToolError.OUTCOME_UNKNOWN) || code.equals(ToolError.TIMED_OUT);
  }
}
