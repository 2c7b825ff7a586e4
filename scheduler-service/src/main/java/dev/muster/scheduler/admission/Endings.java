package dev.muster.scheduler.admission;

import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Brood;
import dev.muster.schemas.admission.Ending;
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
  static void cancel(Turn turn, TaskState task, Ending ending) {
    if (Records.isOver(task) || task.getEnding() != null) {
      return;
    }
    if (task.getPhase() != Phase.RUNNING) {
      end(turn, task, ending);
      return;
    }
    task.setEnding(ending);
    Timers.arm(turn, task);
    turn.emit(task, new Moved(Phase.RUNNING, "being killed: " + ending.getDetail()));
    turn.tell(task, new Kill(Records.refOf(task), ending.getReason()));
    stopChildren(turn, task);
  }

  /** Ends a task that is not running any more, and gave no report. */
  static void end(Turn turn, TaskState task, Ending ending) {
    task.setEnding(ending);
    conclude(turn, task, Reports.synthesize(turn, task, ending, null));
  }

  static void conclude(Turn turn, TaskState task, Report report) {
    Permits.closeAll(turn, task);
    Messages.nameUnread(turn, task, report);
    if (stopChildren(turn, task)) {
      Phases.move(turn, task, Phase.CLOSING);
      turn.draft.put(Reports.keyOf(task), report);
      turn.emit(task, new Moved(Phase.CLOSING, "stopping its descendants"));
    } else {
      publish(turn, task, report);
    }
  }

  private static boolean stopChildren(Turn turn, TaskState task) {
    Brood brood = task.getBrood();
    if (brood == null || brood.getLive() == 0) {
      return false;
    }
    Sweeps.start(turn, Sweeps.Kind.STOP_CHILDREN, task.getTaskId());
    return true;
  }

  private static void publish(Turn turn, TaskState task, Report report) {
    Reports.stamp(turn, task, report);
    task.setStatus(report.getStatus());
    task.setReason(report.getReason());
    Phases.move(turn, task, Phase.ENDED);
    turn.draft.put(Reports.keyOf(task), report);
    turn.emit(task, report);

    RunState run = turn.runOf(task);
    Runs.countEnded(run, task, 1);
    Runs.countLive(turn, run, -1);
    turn.totals.setReports(turn.totals.getReports() + 1);

    turn.draft.shelve(Tables.TASKS.key(task.getTaskId()));
    turn.draft.shelve(Tables.REQUESTS.key(task.getTaskId()));
    if (run.getLive() == 0) {
      turn.draft.shelve(Tables.RUNS.key(run.getRunId()));
    }
    TaskState parent = turn.parentOf(task);
    if (parent != null) {
      tellParent(turn, parent, task);
    }
  }

  private static void tellParent(Turn turn, TaskState parent, TaskState child) {
    parent.setNoEffects(parent.getNoEffects() && child.getNoEffects());
    Shares.settle(turn, parent, child);
    Ending ending = child.getEnding();
    // A child that only went down with its ancestor comes back with it, so it owes a result still.
    if (ending == null || !ending.getInherited()) {
      Spawns.deliverResult(turn, parent, child);
    }
    if (parent.getPhase() != Phase.CLOSING) {
      Sweeps.start(turn, Sweeps.Kind.RELEASE_CHILDREN, parent.getTaskId());
    } else if (Shares.broodOf(parent).getLive() == 0) {
      publish(turn, parent, turn.draft.require(Reports.keyOf(parent)));
    }
  }
}
