package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNullElse;

import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.task.TaskRequest;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * When tasks run out of time. A deadline that a request names is final. The default only ends work
 * that is stuck, so it starts over for a task that was waiting for its turn.
 */
final class Deadlines {
  static final long DEFAULT_MS = Duration.ofHours(24).toMillis();

  private Deadlines() {}

  static long fromNow(CommandContext context, TaskRequest request, @Nullable TaskState parent) {
    Long span = Allowances.millis(request.getDeadline());
    if (parent == null) {
      return context.now() + requireNonNullElse(span, DEFAULT_MS);
    }
    return span == null
        ? parent.getDeadlineMs()
        : Math.min(context.now() + span, parent.getDeadlineMs());
  }

  /** Starts a root's default over, and gives a child the deadline that its parent has now. */
  static void renew(CommandContext context, TaskState task) {
    TaskRequest request = context.requestOf(task).getRequest();
    long deadlineMs = fromNow(context, request, context.parentOf(task));
    if (request.getDeadline() == null && deadlineMs > task.getDeadlineMs()) {
      task.setDeadlineMs(deadlineMs);
      Timers.arm(context, task);
    }
  }

  static void renewWithAncestors(CommandContext context, TaskState task) {
    TaskState parent = context.parentOf(task);
    if (parent != null) {
      renewWithAncestors(context, parent);
    }
    renew(context, task);
  }

  /** For a task whose alarm rings. */
  static void renewIfWaiting(CommandContext context, TaskState task) {
    if (waitsForCap(context, task)) {
      renewWithAncestors(context, task);
    } else if (task.getParentId() != null && context.now() >= task.getDeadlineMs()) {
      inherit(context, task);
    } else if (KeyQueues.isWaiting(context, task)) {
      renew(context, task);
    }
  }

  /** A relative's wait may have renewed the root since. */
  private static void inherit(CommandContext context, TaskState child) {
    TaskState parent = context.parentOf(child);
    if (parent != null) {
      inherit(context, parent);
      renew(context, child);
    }
  }

  /** Such a task's alarm rings early, so that its ancestors are renewed before theirs do. */
  static boolean waitsForCap(CommandContext context, TaskState task) {
    Wait wait = task.getWaitsFor();
    return wait != null
        && wait.getCalls().stream()
            .map(key -> context.draft.get(Permits.keyOf(task, key)))
            .anyMatch(
                call ->
                    call != null
                        && call.getState() == CallState.AWAITING_LANE
                        && Lanes.capOf(context, call) != null);
  }
}
