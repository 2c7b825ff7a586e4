package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.WorkerState;
import dev.muster.schemas.admission.Writing;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Makes the tasks that write in one workspace take turns. A task holds the workspace from its first
 * dispatch to its report, through every wait and retry, since its checks and undos assume that
 * nobody else wrote meanwhile. Its descendants hold it in turn on top of it.
 *
 * <p>A queued task that is found blocked moves to a line of those that are blocked alike: the ones
 * under the same holder, or under none. The gate looks at such a line only when it may start.
 */
final class Writers {
  /** Stands for no holder, where a line names the one that its tasks are under. */
  private static final String NO_LEAD = "";

  private Writers() {}

  /** Those of the workers on which the task would not meet another writer. */
  static List<WorkerState> open(CommandContext context, TaskState task, List<WorkerState> workers) {
    List<WorkerState> open = new ArrayList<>();
    for (WorkerState worker : workers) {
      Join offer = context.offerOf(worker);
      if (!needsWorkspace(context, task, offer) || admits(context, offer.getWorkspace(), task)) {
        open.add(worker);
      }
    }
    return open;
  }

  /** Whether the task must take this worker's workspace before it starts there. */
  static boolean needsWorkspace(CommandContext context, TaskState task, Join offer) {
    Writing writing = offer.getWriters().get(task.getAgent());
    if ((writing == null && task.getWaitsUnder() == null)
        || offer.getWorkspace().isEmpty()
        || holds(context, task)) {
      return false;
    }
    if (writing == null || writing.getAlways() || task.getWaitsUnder() != null) {
      return true;
    }
    List<String> narrowed = context.requestOf(task).getRequest().getTools();
    return narrowed == null || !Collections.disjoint(narrowed, writing.getTools());
  }

  /** For a task that has just left its line. */
  static void take(CommandContext context, TaskState task, String workspace) {
    task.setMayMove(task.getWorkspace().isEmpty());
    task.setWorkspace(workspace);
    context.draft.put(keyOf(task), new Pointer(task.getTaskId(), workspace));
    refileDescendants(context, task);
  }

  /** For a task that stands in no line. */
  static void release(CommandContext context, TaskState task) {
    if (holds(context, task)) {
      context.draft.delete(keyOf(task));
      refileDescendants(context, task);
    }
    if (task.getMayMove()) {
      task.setMayMove(false);
      task.setWorkspace("");
    }
  }

  /**
   * Frees a queued task from a workspace that it has not changed, and that has no worker for it.
   */
  static void moveIfStranded(CommandContext context, TaskState task) {
    if (task.getMayMove()
        && task.getPhase() == Phase.QUEUED
        && Workers.able(context, task.getAgent(), task.getWorkspace()).isEmpty()
        && (!Workers.able(context, task.getAgent(), "").isEmpty()
            || context.now() - task.getSinceMs() >= Timers.LOST_WORKSPACE_MS)) {
      TaskQueues.move(context, task, () -> release(context, task));
    }
  }

  /** Moves a queued task to the line of its lead. It keeps its ticket. */
  static void setAside(CommandContext context, TaskState task) {
    TaskState lead = context.parentOf(task);
    while (lead != null && !holds(context, lead)) {
      lead = context.parentOf(lead);
    }
    String under = lead == null ? NO_LEAD : lead.getTaskId();
    if (!under.equals(task.getWaitsUnder())) {
      TaskQueues.move(context, task, () -> task.setWaitsUnder(under));
    }
  }

  static void refile(CommandContext context, TaskState task) {
    if (task.getWaitsUnder() != null) {
      setAside(context, task);
    }
  }

  /** The leads whose lines may be served in a workspace. */
  static List<String> leadsAdmitted(CommandContext context, String workspace) {
    TaskState holder = holderOf(context, workspace);
    List<String> leads = new ArrayList<>(holder == null ? List.of(NO_LEAD) : List.of());
    for (Pointer held : context.draft.values(Tables.WRITERS.all())) {
      TaskState lead = context.task(held.getId());
      if (hasLiveChildren(lead) && (holder == null || isWithin(context, lead, holder))) {
        leads.add(lead.getTaskId());
      }
    }
    return leads;
  }

  /** Who holds the workspaces in which a blocked task could run. */
  static List<TaskState> inTheWayOf(CommandContext context, TaskState task) {
    return Workers.able(context, task.getAgent(), task.getWorkspace()).stream()
        .map(worker -> context.offerOf(worker).getWorkspace())
        .distinct()
        .map(workspace -> holderOf(context, workspace))
        .filter(Objects::nonNull)
        .toList();
  }

  /** Whether a task is the other one, or descends from it. */
  static boolean isWithin(CommandContext context, TaskState task, TaskState other) {
    for (TaskState above = task; above != null; above = context.parentOf(above)) {
      if (above.getTaskId().equals(other.getTaskId())) {
        return true;
      }
    }
    return false;
  }

  private static boolean admits(CommandContext context, String workspace, TaskState task) {
    TaskState holder = holderOf(context, workspace);
    return holder == null || isWithin(context, task, holder);
  }

  /** The deepest holder. A query reads beside the writer, so it may be gone since. */
  private static @Nullable TaskState holderOf(CommandContext context, String workspace) {
    List<Pointer> holders = context.draft.values(Tables.WRITERS.key(workspace));
    return holders.isEmpty() ? null : context.findTask(holders.getLast().getId());
  }

  private static boolean holds(CommandContext context, TaskState task) {
    Pointer holder = task.getWorkspace().isEmpty() ? null : context.draft.get(keyOf(task));
    return holder != null && holder.getId().equals(task.getTaskId());
  }

  /** A task can have children before it holds a workspace, as when it is resumed. */
  private static void refileDescendants(CommandContext context, TaskState task) {
    if (hasLiveChildren(task)) {
      Sweeps.start(context, Sweeps.Kind.REFILE_WRITERS, task.getRunId());
    }
  }

  private static boolean hasLiveChildren(TaskState task) {
    return task.getBrood() != null && requireNonNull(task.getBrood()).getLive() > 0;
  }

  private static RowKey<Pointer> keyOf(TaskState task) {
    return Tables.WRITERS.key(task.getWorkspace()).and(task.getDepth());
  }
}
