package dev.muster.scheduler.admission;

import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.RunGated;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.task.Reason;
import org.jspecify.annotations.Nullable;

/** A stop closes the gate at once; sweeps then end what is behind it, a slice at a time. */
final class Stops {
  private Stops() {}

  static String stop(Turn turn, Stop stop, @Nullable String principal) {
    String taskId = stop.getTaskId();
    String runId = stop.getRunId();
    if (taskId != null && runId == null) {
      return stopTask(turn, taskId, principal);
    }
    if (runId != null && taskId == null) {
      return stopRun(turn, runId, principal);
    }
    throw Refusal.invalid("name either a task or a run");
  }

  /** Ends a task if a stop or an ancestor's end covers it. */
  static void endIfClosed(Turn turn, TaskState task) {
    Ending ending = Records.isOver(task) ? null : Gate.closedBy(turn, task);
    if (ending != null) {
      Endings.cancel(turn, task, ending);
    }
  }

  private static String stopTask(Turn turn, String id, @Nullable String principal) {
    Ending ending = new Ending(Reason.STOPPED, "it was stopped" + Records.by(principal), false);
    TaskState task = turn.findTask(id);
    if (task == null) {
      turn.draft.put(Tables.STOP_MARKS.key(id), ending);
      Retention.keep(turn, Retention.Kind.STOP_MARK, id);
      return "there is no task " + id + " yet; it will be stopped if it arrives";
    }
    if (Records.isOver(task)) {
      return "task " + id + " has already ended";
    }
    Endings.cancel(turn, task, ending);
    return "stopping task " + id;
  }

  private static String stopRun(Turn turn, String id, @Nullable String principal) {
    RunState run = Runs.open(turn, id);
    run.setStopped(true);
    Runs.touch(turn, run);
    turn.emit(new RunGated(true, principal)).setRunId(id);
    Sweeps.start(turn, Sweeps.Kind.STOP_RUN, id);
    return run.getTasks() == 0
        ? "run " + id + " has no tasks yet; any that arrive will be stopped"
        : "stopping run " + id + "; unfinished tasks: " + run.getLive();
  }
}
