package dev.muster.api;

import dev.muster.schemas.task.ErrorClass;
import java.util.Optional;

/**
 * Something that agents can call. The runtime checks the arguments, gets permits and approvals,
 * journals, retries and enforces the timeout (by interrupt); a tool only does its work. One
 * instance serves many calls at once.
 */
public interface Tool {
  ToolSpec spec();

  /**
   * Does the work. A transient error is tried again, so return or throw one only if nothing
   * happened or the tool is idempotent. Any other exception from a tool that is not safe to repeat
   * leaves the outcome unknown, unless it is a {@link StepException}.
   */
  ToolResult call(ToolCall call) throws Exception;

  /**
   * Finds out whether an interrupted call took effect. Used if {@link ToolSpec#statusCheck} is set.
   *
   * @return its result if it did, and empty if it certainly did not
   * @throws Exception if there is no telling, so that a person is asked
   */
  default Optional<ToolResult> checkStatus(ToolCall call) throws Exception {
    throw new StepException(ErrorClass.CONFIGURATION, spec().name() + " has no status check");
  }

  /** Takes back a call that gave that result. Used if {@link ToolSpec#undoable} is set. */
  default ToolResult undo(ToolCall call, ToolResult result) throws Exception {
    throw new StepException(ErrorClass.CONFIGURATION, spec().name() + " cannot be undone");
  }
}
