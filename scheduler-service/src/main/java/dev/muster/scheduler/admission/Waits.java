package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.schemas.admission.Arrivals;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.Brood;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Moved;
import dev.muster.schemas.admission.Nudge;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.wire.AvroBinary;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Parked tasks, and what wakes them. A wait names counts, so nothing that came early is missed. */
final class Waits {
  private static final int LARGEST_WAIT_BYTES = 32 * 1024;

  private Waits() {}

  static void park(CommandContext context, TaskState task, Wait wait) {
    if (AvroBinary.sizeOf(wait) > LARGEST_WAIT_BYTES) {
      Endings.end(
          context,
          task,
          new Ending(Reason.ERROR, "its question is over " + LARGEST_WAIT_BYTES + " bytes", false));
      return;
    }
    Phases.park(context, task, wait);
    if (Deadlines.waitsForCap(context, task)) {
      Deadlines.renewWithAncestors(context, task);
    }
    if (blockerOf(context, task) == Blocker.NONE) {
      wake(context, task);
    } else {
      context.emit(task, new Moved(Phase.WAITING, Explanations.ofWait(context, task)));
    }
  }

  static void wakeIfDue(CommandContext context, TaskState task) {
    if (task.getPhase() == Phase.WAITING && blockerOf(context, task) == Blocker.NONE) {
      wake(context, task);
    }
  }

  private static void wake(CommandContext context, TaskState task) {
    wake(context, task, "its wait is over");
  }

  static void wake(CommandContext context, TaskState task, String why) {
    context.emit(task, new Moved(Phase.QUEUED, why));
    Gate.enter(context, task);
  }

  /** NONE once any one condition holds; until then, the one that most needs attention. */
  static Blocker blockerOf(CommandContext context, TaskState task) {
    Wait wait = requireNonNull(task.getWaitsFor());
    List<Blocker> open = new ArrayList<>();
    for (String key : wait.getCalls()) {
      open.add(Permits.blockerOf(context.draft.get(Permits.keyOf(task, key))));
    }
    Long messages = wait.getMessages();
    if (messages != null) {
      open.add(task.getMessages() >= messages ? Blocker.NONE : Blocker.INPUT);
    }
    if (wait.getResults() != null || wait.getFailureAfter() != null) {
      open.add(hasResults(task.getBrood(), wait) ? Blocker.NONE : Blocker.CHILDREN);
    }
    if (!wait.getModels().isEmpty()) {
      open.add(ModelWaits.allPaused(context, wait) ? Blocker.MODEL : Blocker.NONE);
    }
    Long wakeAt = wakeTime(task);
    if (wakeAt != null) {
      open.add(context.now() >= wakeAt ? Blocker.NONE : Blocker.BACKOFF);
    }
    if (open.isEmpty() || open.contains(Blocker.NONE)) {
      return Blocker.NONE;
    }
    // A parent that also listens for messages is still waiting for its children.
    boolean onlyListens =
        open.getFirst() == Blocker.INPUT && wait.getQuestion() == null && open.size() > 1;
    return open.get(onlyListens ? 1 : 0);
  }

  static @Nullable Long wakeTime(TaskState task) {
    Wait wait = task.getWaitsFor();
    Long sleep = wait == null ? null : wait.getSleepMs();
    return sleep == null ? null : task.getSinceMs() + Math.clamp(sleep, 0, Long.MAX_VALUE / 2);
  }

  static void nudge(CommandContext context, TaskState task) {
    context.tell(task, new Nudge(Records.refOf(task), arrivalsOf(context, task)));
  }

  static Arrivals arrivalsOf(CommandContext context, TaskState task) {
    Brood brood = task.getBrood();
    TaskState parent = context.parentOf(task);
    return new Arrivals(
        brood == null ? 0 : brood.getResults(),
        brood == null ? 0 : brood.getOutstanding(),
        task.getMessages(),
        parent == null ? null : ChildBudgets.broodOf(parent).getToolCallLimit());
  }

  private static boolean hasResults(@Nullable Brood brood, Wait wait) {
    return brood == null
        || brood.getOutstanding() == 0
        || brood.getResults() >= requireNonNullElse(wait.getResults(), Long.MAX_VALUE)
        || brood.getLastFailure() > requireNonNullElse(wait.getFailureAfter(), Long.MAX_VALUE);
  }
}
