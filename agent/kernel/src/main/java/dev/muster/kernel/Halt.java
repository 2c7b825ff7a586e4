package dev.muster.kernel;

import dev.muster.schemas.task.Reason;
import java.util.List;

/**
 * Why the work ends before it is done.
 *
 * @param evidence the steps that show it
 */
record Halt(Reason reason, String detail, List<String> evidence) {
  Halt(Reason reason, String detail) {
    this(reason, detail, List.of());
  }

  Halt and(String more) {
    return new Halt(reason, clause() + "; " + more, evidence);
  }

  /** The detail as a part of a sentence. */
  String clause() {
    return detail.endsWith(".") ? detail.substring(0, detail.length() - 1) : detail;
  }

  String describe() {
    return evidence.isEmpty() ? detail : detail + " (see " + String.join(", ", evidence) + ")";
  }

  /** What a person can do about it. */
  String todo() {
    return switch (reason) {
      case BUDGET_EXHAUSTED, TIMED_OUT -> "Resume the task with a higher budget.";
      case VERIFICATION_FAILED ->
          "A person should look at the failed verification, then send advice and resume the task.";
      case APPROVAL_EXPIRED ->
          "A person should decide on the call that was not made, then resume the task to have it asked for again.";
      default -> "Read the trace, then send advice and resume the task.";
    };
  }
}
