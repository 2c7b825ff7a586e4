package dev.muster.api;

import dev.muster.schemas.task.ErrorClass;
import java.time.Duration;
import java.util.List;

/**
 * Why a call failed.
 *
 * @param errorClass decides what happens next
 * @param code names the kind of failure for programs, in snake case
 * @param cause says what went wrong
 * @param candidates valid values that the caller may have meant
 * @param retryAfter the least wait before another try, for which the tool's whole lane pauses
 */
public record ToolError(
    ErrorClass errorClass,
    String code,
    String cause,
    List<String> candidates,
    Duration retryAfter) {
  public static final String UNKNOWN_TOOL = "unknown_tool";
  public static final String INVALID_ARGUMENTS = "invalid_arguments";
  public static final String INVALID_OUTPUT = "invalid_output";
  public static final String TIMED_OUT = "timed_out";
  public static final String BUDGET_EXHAUSTED = "budget_exhausted";
  public static final String APPROVAL_DENIED = "approval_denied";
  public static final String APPROVAL_EXPIRED = "approval_expired";

  /** An approved call did not run, since the model has a message to read first. */
  public static final String MESSAGE_UNREAD = "message_unread";

  /** A tool's way to say that its effect may have happened. Agents never see it. */
  public static final String OUTCOME_UNKNOWN = "outcome_unknown";

  public ToolError {
    candidates = List.copyOf(candidates);
  }

  public ToolError(ErrorClass errorClass, String code, String cause) {
    this(errorClass, code, cause, List.of(), Duration.ZERO);
  }
}
