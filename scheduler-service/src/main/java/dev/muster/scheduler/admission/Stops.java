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

  static String stop(CommandContext context, Stop stop, @Nullable String principal) {
    String taskId = stop.getTaskId();
    String runId = stop.getRunId();
    if (taskId != null && runId == null) {
      return stopTask(context, taskId, principal);
    }
    if (runId != null && taskId == null) {
      return stopRun(context, runId, principal);
    }
    throw AdmissionRefusal.invalid("name either a task or a run");
  }

  /** Ends a task if a stop or an ancestor's end covers it. */
  static void endIfClosed(CommandContext context, TaskState task) {
    Ending ending = Records.isOver(task) ? null : Gate.closedBy(context, task);
    if (ending != null) {
      Endings.cancel(context, task, ending);
    }
  }

  private static String stopTask(CommandContext context, String id, @Nullable String principal) {
    Ending ending = new Ending(Reason.STOPPED, "it was stopped" + Records.by(principal), false);
    TaskState task = context.findTask(id);
    if (task == null) {
      context.draft.put(Tables.STOP_MARKS.key(id), ending);
      Retention.keep(context, Retention.Kind.STOP_MARK, id);
      return "there is no task " + id + " yet; it will be stopped if it arrives";
    }
    if (Records.isOver(task)) {
      return "task " + id + " has already ended";
    }
    Endings.cancel(context, task, ending);
    return "stopping task " + id;
  }

  private static String stopRun(CommandContext context, String id, @Nullable String principal) {
    RunState run = Runs.open(context, id);
    run.setStopped(true);
    Runs.touch(context, run);
    context.emit(new RunGated(true, principal)).setRunId(id);
    Sweeps.start(context, Sweeps.Kind.STOP_RUN, id);
    return run.getTasks() == 0
        ? "run " + id + " has no tasks yet; any that arrive will be stopped"
        : "stopping run " + id + "; unfinished tasks: " + run.getLive();
  }
}
