package dev.muster.scheduler.admission;

import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Brood;
import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Moved;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.ResumeChild;
import dev.muster.schemas.admission.RunGated;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Status;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Starts a new generation of an ended task. It keeps its usage, and goes through the gate. */
final class Resumes {
  private Resumes() {}

  static String resume(Turn turn, Resume resume, @Nullable String principal) {
    String taskId = resume.getTaskId();
    String runId = resume.getRunId();
    if (taskId != null && runId == null) {
      return resumeTask(turn, taskId, resume.getBudget(), principal);
    }
    if (runId == null || taskId != null) {
      throw Refusal.invalid("name either a task or a run");
    }
    if (resume.getBudget() != null) {
      throw Refusal.invalid("a budget belongs to one task; resume that task with it");
    }
    return reopenRun(turn, runId, principal);
  }

  static void resumeChild(Turn turn, TaskState parent, TaskState child, ResumeChild resume) {
    if (child.getGeneration() != resume.getGeneration()) {
      return;
    }
    String message = resume.getMessage();
    if (message != null) {
      Messages.send(turn, child, message, parent.getTaskId());
    }
    if (child.getRow() != null && child.getPhase() == Phase.ENDED) {
      RowTasks.beginTry(turn, child);
    }
    checkAndRestart(turn, child, resume.getBudget(), "its parent resumed it");
  }

  /** Resumes a root that was stopped, as its run reopens. */
  static void reviveRoot(Turn turn, TaskState task) {
    if (task.getParentId() == null
        && task.getPhase() == Phase.ENDED
        && task.getReason() == Reason.STOPPED) {
      String obstacle = obstacleTo(turn, task);
      if (obstacle == null) {
        restart(turn, task, "its run was resumed");
      } else {
        turn.emit(task, new Moved(Phase.ENDED, "not resumed: " + obstacle));
      }
    }
  }

  /** Brings back a child that only ended because its parent did, as that parent is resumed. */
  static void reviveChild(Turn turn, TaskState child) {
    if (child.getPhase() != Phase.ENDED
        || !owesResult(child)
        || Gate.closedBy(turn, child) != null) {
      return;
    }
    if (Permits.barsRerun(turn, child)) {
      forgoRevival(turn, child);
    } else {
      restart(turn, child, "its parent was resumed");
    }
  }

  /** Makes a child's end final: it will not come back with its parent, who gets its result now. */
  static void forgoRevival(Turn turn, TaskState child) {
    if (owesResult(child)) {
      child.setEnding(null);
      turn.save(child);
      TaskState parent = turn.parentOf(child);
      if (parent != null) {
        Spawns.deliverResult(turn, parent, child);
      }
    }
  }

  private static String resumeTask(
      Turn turn, String id, @Nullable Budget budget, @Nullable String principal) {
    if (turn.draft.get(Tables.STOP_MARKS.key(id)) != null) {
      turn.draft.delete(Tables.STOP_MARKS.key(id));
      return "task " + id + " has not arrived; it will run when it does";
    }
    TaskState task = turn.namedTask(id);
    if (task.getPhase() == Phase.ENDED
        && task.getStatus() == Status.SUCCEEDED
        && task.getMessages() == 0) {
      throw Refusal.wrongState(
          "task " + id + " succeeded; send it a message first, or submit a new task");
    }
    TaskState parent = turn.parentOf(task);
    // The parent has counted this child as settled, and may be spending what it gave back.
    if (parent != null && Shares.isLimited(parent.getAllowance())) {
      throw Refusal.wrongState(
          "task "
              + id
              + " spends the budget of "
              + parent.getTaskId()
              + ", so only that parent can resume it");
    }
    checkAndRestart(turn, task, budget, "it was resumed" + Records.by(principal));
    return "resumed task " + id + " as generation " + task.getGeneration();
  }

  private static String reopenRun(Turn turn, String id, @Nullable String principal) {
    RunState run = turn.draft.get(Tables.RUNS.key(id));
    if (run == null) {
      throw new Refusal(RefusalCode.NOT_FOUND, "there is no run " + id);
    }
    if (run.getStopped() && run.getLive() > 0) {
      throw Refusal.wrongState(
          "run " + id + " is still stopping; unfinished tasks: " + run.getLive());
    }
    run.setStopped(false);
    Runs.touch(turn, run);
    turn.emit(new RunGated(false, principal)).setRunId(id);
    Sweeps.start(turn, Sweeps.Kind.REVIVE_RUN, id);
    return "reopened run " + id + "; resuming its stopped tasks";
  }

  private static void checkAndRestart(
      Turn turn, TaskState task, @Nullable Budget budget, String detail) {
    if (budget != null) {
      Allowances.checkCap(turn.agent(task.getAgent()), budget);
      task.setAllowance(Allowances.raise(task.getAllowance(), budget));
    }
    String obstacle = obstacleTo(turn, task);
    if (obstacle != null) {
      throw Refusal.wrongState("task " + task.getTaskId() + " cannot be resumed: " + obstacle);
    }
    restart(turn, task, detail);
  }

  private static @Nullable String obstacleTo(Turn turn, TaskState task) {
    if (task.getPhase() != Phase.ENDED) {
      return "it has not ended";
    }
    if (task.getParentId() != null
        && (task.getReason() == Reason.REFUSED || turn.parentOf(task) == null)) {
      return "it is a child that was refused, or whose parent is forgotten";
    }
    if (RowTasks.isReplaced(turn, task)) {
      return "another task has taken over its row";
    }
    Ending closed = Gate.closedBy(turn, task);
    if (closed != null) {
      return closed.getDetail() + "; resume that instead";
    }
    List<Call> unknown = Permits.unknownOutcomes(turn, task);
    if (!unknown.isEmpty()) {
      return "the outcome of "
          + unknown.getFirst().getAsk().getTool()
          + " is unknown; reconcile it first";
    }
    Long hard = task.getAllowance().getHardMs();
    if (hard != null && !RowTasks.isNewTry(task) && task.getUsage().getRunningMs() >= hard) {
      return "its running time of " + Records.span(hard) + " is spent; raise budget.hard_timeout";
    }
    return null;
  }

  private static boolean owesResult(TaskState child) {
    Ending ending = child.getEnding();
    return ending != null && ending.getInherited();
  }

  static void restart(Turn turn, TaskState task, String detail) {
    RunState run = turn.runOf(task);
    Runs.countEnded(run, task, -1);
    Runs.countLive(turn, run, 1);
    TaskState parent = turn.parentOf(task);
    if (parent != null) {
      Brood brood = Shares.broodOf(parent);
      brood.setLive(brood.getLive() + 1);
      brood.setOutstanding(brood.getOutstanding() + (owesResult(task) ? 0 : 1));
      turn.save(parent);
    }
    task.setGeneration(task.getGeneration() + 1);
    task.setEnding(null);
    task.setStatus(null);
    task.setReason(null);
    task.setLosses(0);
    task.setFailures(0);
    task.setDeadlineMs(Submissions.deadline(turn, turn.requestOf(task).getRequest(), parent));
    turn.emit(task, new Moved(Phase.QUEUED, detail));
    if (RowDoubts.endsAtOnce(turn, task)) {
      return;
    }
    Gate.enter(turn, task);
    if (task.getBrood() != null) {
      Sweeps.start(turn, Sweeps.Kind.REVIVE_CHILDREN, task.getTaskId());
    }
  }
}
