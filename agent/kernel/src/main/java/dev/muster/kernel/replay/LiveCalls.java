package dev.muster.kernel.replay;

import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import java.util.Optional;

/** Makes the calls of a fork that its journal lacks. */
@FunctionalInterface
public interface LiveCalls {
  /** The result; empty if the call may not be made. */
  Optional<ToolResult> call(String tool, ToolCall call) throws Exception;
}
