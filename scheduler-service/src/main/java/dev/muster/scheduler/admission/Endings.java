package dev.muster.scheduler.admission;

import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Brood;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.KeyPlace;
import dev.muster.schemas.admission.Kill;
import dev.muster.schemas.admission.Moved;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.task.Report;

/** The one way in which a task ends. Its report goes out once its descendants have all ended. */
final class Endings {
  private Endings() {}

  /** Ends a task from outside. A running one keeps its slot until its worker confirms. */
  static void cancel(CommandContext context, TaskState task, Ending ending) {
    if (Records.isOver(task) || task.getEnding() != null) {
      return;
    }
    if (task.getPhase() != Phase.RUNNING) {
      end(context, task, ending);
      return;
    }
    task.setEnding(ending);
    Timers.arm(context, task);
    context.emit(task, new Moved(Phase.RUNNING, "being killed: " + ending.getDetail()));
    context.tell(task, new Kill(Records.refOf(task), ending.getReason()));
    stopChildren(context, task);
  }

  /** Ends a task that is not running any more, and gave no report. */
  static void end(CommandContext context, TaskState task, Ending ending) {
    task.setEnding(ending);
    conclude(context, task, Reports.synthesize(context, task, ending, null));
  }

  static void conclude(CommandContext context, TaskState task, Report report) {
    Permits.closeAll(context, task);
    Messages.nameUnread(context, task, report);
    if (stopChildren(context, task)) {
      Phases.move(context, task, Phase.CLOSING);
      context.draft.put(Reports.keyOf(task), report);
      context.emit(task, new Moved(Phase.CLOSING, "stopping its descendants"));
    } else {
      publish(context, task, report);
    }
  }

  private static boolean stopChildren(CommandContext context, TaskState task) {
    Brood brood = task.getBrood();
    if (brood == null || brood.getLive() == 0) {
      return false;
    }
    Sweeps.start(context, Sweeps.Kind.STOP_CHILDREN, task.getTaskId());
    return true;
  }

  private static void publish(CommandContext context, TaskState task, Report report) {
    Reports.stamp(context, task, report);
    task.setStatus(report.getStatus());
    task.setReason(report.getReason());
    Phases.move(context, task, Phase.ENDED);
    context.draft.put(Reports.keyOf(task), report);
    context.emit(task, report).setTrigger(Reports.triggerOf(context, task));
    KeyPlace place = task.getKeyPlace();
    if (place != null) {
      Turns.add(context, task, place);
      KeyQueues.leave(context, task, place);
    }

    RunState run = context.runOf(task);
    Runs.countEnded(run, task, 1);
    Runs.countLive(context, run, -1);
    context.totals.setReports(context.totals.getReports() + 1);

    context.draft.shelve(Tables.TASKS.key(task.getTaskId()));
    context.draft.shelve(Tables.REQUESTS.key(task.getTaskId()));
    if (run.getLive() == 0) {
      context.draft.shelve(Tables.RUNS.key(run.getRunId()));
    }
    TaskState parent = context.parentOf(task);
    if (parent != null) {
      tellParent(context, parent, task);
    }
  }

  private static void tellParent(CommandContext context, TaskState parent, TaskState child) {
    parent.setNoEffects(parent.getNoEffects() && child.getNoEffects());
    ChildBudgets.settle(context, parent, child);
    Ending ending = child.getEnding();
    // A child that only went down with its ancestor comes back with it, so it owes a result still.
    if (ending == null || !ending.getInherited()) {
      Spawns.deliverResult(context, parent, child);
    }
    if (parent.getPhase() != Phase.CLOSING) {
      Sweeps.start(context, Sweeps.Kind.RELEASE_CHILDREN, parent.getTaskId());
    } else if (ChildBudgets.broodOf(parent).getLive() == 0) {
      publish(context, parent, context.draft.require(Reports.keyOf(parent)));
    }
  }
}
