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
  static List<WorkerState> open(Turn turn, TaskState task, List<WorkerState> workers) {
    List<WorkerState> open = new ArrayList<>();
    for (WorkerState worker : workers) {
      Join offer = turn.offerOf(worker);
      if (!needsWorkspace(turn, task, offer) || admits(turn, offer.getWorkspace(), task)) {
        open.add(worker);
      }
    }
    return open;
  }

  /** Whether the task must take this worker's workspace before it starts there. */
  static boolean needsWorkspace(Turn turn, TaskState task, Join offer) {
    Writing writing = offer.getWriters().get(task.getAgent());
    if ((writing == null && task.getWaitsUnder() == null)
        || offer.getWorkspace().isEmpty()
        || holds(turn, task)) {
      return false;
    }
    if (writing == null || writing.getAlways() || task.getWaitsUnder() != null) {
      return true;
    }
    List<String> narrowed = turn.requestOf(task).getRequest().getTools();
    return narrowed == null || !Collections.disjoint(narrowed, writing.getTools());
  }

  /** For a task that has just left its line. */
  static void take(Turn turn, TaskState task, String workspace) {
    task.setMayMove(task.getWorkspace().isEmpty());
    task.setWorkspace(workspace);
    turn.draft.put(keyOf(task), new Pointer(task.getTaskId(), workspace));
    refileDescendants(turn, task);
  }

  /** For a task that stands in no line. */
  static void release(Turn turn, TaskState task) {
    if (holds(turn, task)) {
      turn.draft.delete(keyOf(task));
      refileDescendants(turn, task);
    }
    if (task.getMayMove()) {
      task.setMayMove(false);
      task.setWorkspace("");
    }
  }

  /**
   * Frees a queued task from a workspace that it has not changed, and that has no worker for it.
   */
  static void moveIfStranded(Turn turn, TaskState task) {
    if (task.getMayMove()
        && task.getPhase() == Phase.QUEUED
        && Workers.able(turn, task.getAgent(), task.getWorkspace()).isEmpty()
        && (!Workers.able(turn, task.getAgent(), "").isEmpty()
            || turn.now() - task.getSinceMs() >= Timers.LOST_WORKSPACE_MS)) {
      Lines.move(turn, task, () -> release(turn, task));
    }
  }

  /** Moves a queued task to the line of its lead. It keeps its ticket. */
  static void setAside(Turn turn, TaskState task) {
    TaskState lead = turn.parentOf(task);
    while (lead != null && !holds(turn, lead)) {
      lead = turn.parentOf(lead);
    }
    String under = lead == null ? NO_LEAD : lead.getTaskId();
    if (!under.equals(task.getWaitsUnder())) {
      Lines.move(turn, task, () -> task.setWaitsUnder(under));
    }
  }

  static void refile(Turn turn, TaskState task) {
    if (task.getWaitsUnder() != null) {
      setAside(turn, task);
    }
  }

  /** The leads whose lines may be served in a workspace. */
  static List<String> leadsAdmitted(Turn turn, String workspace) {
    TaskState holder = holderOf(turn, workspace);
    List<String> leads = new ArrayList<>(holder == null ? List.of(NO_LEAD) : List.of());
    for (Pointer held : turn.draft.values(Tables.WRITERS.all())) {
      TaskState lead = turn.task(held.getId());
      if (hasLiveChildren(lead) && (holder == null || isWithin(turn, lead, holder))) {
        leads.add(lead.getTaskId());
      }
    }
    return leads;
  }

  /** Who holds the workspaces in which a blocked task could run. */
  static List<TaskState> inTheWayOf(Turn turn, TaskState task) {
    return Workers.able(turn, task.getAgent(), task.getWorkspace()).stream()
        .map(worker -> turn.offerOf(worker).getWorkspace())
        .distinct()
        .map(workspace -> holderOf(turn, workspace))
        .filter(Objects::nonNull)
        .toList();
  }

  /** Whether a task is the other one, or descends from it. */
  static boolean isWithin(Turn turn, TaskState task, TaskState other) {
    for (TaskState above = task; above != null; above = turn.parentOf(above)) {
      if (above.getTaskId().equals(other.getTaskId())) {
        return true;
      }
    }
    return false;
  }

  private static boolean admits(Turn turn, String workspace, TaskState task) {
    TaskState holder = holderOf(turn, workspace);
    return holder == null || isWithin(turn, task, holder);
  }

  /** The deepest holder. A query reads beside the writer, so it may be gone since. */
  private static @Nullable TaskState holderOf(Turn turn, String workspace) {
    List<Pointer> holders = turn.draft.values(Tables.WRITERS.key(workspace));
    return holders.isEmpty() ? null : turn.findTask(holders.getLast().getId());
  }

  private static boolean holds(Turn turn, TaskState task) {
    Pointer holder = task.getWorkspace().isEmpty() ? null : turn.draft.get(keyOf(task));
    return holder != null && holder.getId().equals(task.getTaskId());
  }

  /** A task can have children before it holds a workspace, as when it is resumed. */
  private static void refileDescendants(Turn turn, TaskState task) {
    if (hasLiveChildren(task)) {
      Sweeps.start(turn, Sweeps.Kind.REFILE_WRITERS, task.getRunId());
    }
  }

  private static boolean hasLiveChildren(TaskState task) {
    return task.getBrood() != null && requireNonNull(task.getBrood()).getLive() > 0;
  }

  private static RowKey<Pointer> keyOf(TaskState task) {
    return Tables.WRITERS.key(task.getWorkspace()).and(task.getDepth());
  }
}
