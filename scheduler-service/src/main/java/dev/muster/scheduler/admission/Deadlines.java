package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNullElse;

import dev.muster.schemas.admission.TaskState;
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
    if (request.getDeadline() == null) {
      task.setDeadlineMs(fromNow(context, request, context.parentOf(task)));
      Timers.arm(context, task);
    }
  }

  /** For a task whose alarm rings. */
  static void renewIfWaiting(CommandContext context, TaskState task) {
    if (KeyQueues.isWaiting(context, task)) {
      renew(context, task);
    }
  }
}
