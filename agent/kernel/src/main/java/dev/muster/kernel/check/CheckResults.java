package dev.muster.kernel.check;

import dev.muster.api.Effect;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.schemas.task.ErrorClass;

/** A check passes, fails, or gives no verdict. The last is a gap, and never counts as either. */
public final class CheckResults {
  public static final String FAILED = "check_failed";

  private CheckResults() {}

  public static ToolResult failed(String why) {
    return ToolResult.failure(ErrorClass.SEMANTIC, FAILED, why);
  }

  public static ToolResult skipped(String why) {
    return ToolResult.failure(ErrorClass.SEMANTIC, "check_skipped", why);
  }

  public static ToolSpec.Builder spec(String name) {
    return ToolSpec.builder("check:" + name, "Checks the agent's work.").effect(Effect.NONE);
  }
}
