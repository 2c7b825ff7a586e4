package dev.muster.tools;

import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.schemas.task.ErrorClass;
import java.time.Duration;
import java.util.List;

/** Ends a built-in tool's call, before it has had any effect, with an error for the agent. */
final class ToolRefusal extends Exception {
  private static final long serialVersionUID = 1L;

  private final transient ToolResult result;

  ToolRefusal(String code, String cause) {
    this(ErrorClass.BAD_ARGUMENTS, code, cause, List.of());
  }

  ToolRefusal(ErrorClass errorClass, String code, String cause, List<String> candidates) {
    super(cause, null, false, false);
    this.result =
        ToolResult.failure(new ToolError(errorClass, code, cause, candidates, Duration.ZERO));
  }

  ToolResult result() {
    return result;
  }
}
