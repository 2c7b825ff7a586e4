package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.task.Reason;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A child can wait for a key whose holder waits, through children, keys or a workspace, for that
 * child's own lead. Nothing would ever move, so the child is ended, and its lead hears why. Roots
 * alone cannot do this, since they all wait in the order of admission.
 */
final class KeyDeadlocks {
  private static final long FIRST_LOOK_MS = 2_000;
  private static final long LONGEST_PAUSE_MS = 60_000;
  private static final int MOST_VISITED = 2_000;

  private KeyDeadlocks() {}

  static boolean isPossible(CommandContext context, TaskState task) {
    return task.getParentId() != null
        && task.getPhase() == Phase.HELD
        && KeyQueues.isWaiting(context, task);
  }

  static long nextLookMs(CommandContext context, TaskState task) {
    long waited = context.now() - task.getSinceMs();
    return context.now() + Math.clamp(waited, FIRST_LOOK_MS, LONGEST_PAUSE_MS);
  }

  /** How the task must end, if nothing that it waits for can move until it has. */
  static @Nullable Ending find(CommandContext context, TaskState task) {
    Set<String> reached = new HashSet<>();
    Deque<TaskState> open = new ArrayDeque<>(List.of(task));
    while (!open.isEmpty()) {
      List<TaskState> awaited = awaitedBy(context, open.pop());
      if (awaited.isEmpty() || reached.size() > MOST_VISITED) {
        return null;
      }
      awaited.stream().filter(other -> reached.add(other.getTaskId())).forEach(open::push);
    }
    String why = KeyQueues.explain(context, task) + ", which in turn waits for this task's lead";
    return reached.contains(task.getTaskId()) ? new Ending(Reason.ERROR, why, false) : null;
  }

  /** Empty if the task can go on without any other, or if they are too many to tell. */
  private static List<TaskState> awaitedBy(CommandContext context, TaskState task) {
    Blocker blocker = Gate.check(context, task);
    return switch (blocker) {
      case KEY -> KeyQueues.ahead(context, task, 1);
      case WORKSPACE -> Writers.inTheWayOf(context, task);
      case CHILDREN ->
          Waits.wakeTime(task) == null
              ? allOrNone(context, task, blocker, ChildBudgets.broodOf(task).getLive())
              : List.of();
      case PARENT_CONCURRENCY, PARENT_BUDGET -> {
        TaskState parent = requireNonNull(context.parentOf(task));
        yield allOrNone(context, task, blocker, ChildBudgets.broodOf(parent).getUnderWay());
      }
      case NONE -> task.getPhase() == Phase.HELD ? heldAhead(context, task) : List.of();
      default -> List.of();
    };
  }

  private static List<TaskState> allOrNone(
      CommandContext context, TaskState task, Blocker blocker, long count) {
    List<TaskState> found = Explanations.holders(context, task, blocker).distinct().toList();
    return found.size() == count ? found : List.of();
  }

  /** A parent lets its children through in order, so one that would fit still waits. */
  private static List<TaskState> heldAhead(CommandContext context, TaskState child) {
    return context.draft.values(Tables.HELD.key(requireNonNull(child.getParentId())), 1).stream()
        .filter(first -> !first.getId().equals(child.getTaskId()))
        .map(first -> context.task(first.getId()))
        .toList();
  }
}
