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
import dev.muster.schemas.task.TaskRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Starts a new generation of an ended task. It keeps its usage, and goes through the gate. */
final class Resumes {
  private Resumes() {}

  static String resume(CommandContext context, Resume resume, @Nullable String principal) {
    String taskId = resume.getTaskId();
    String runId = resume.getRunId();
    if (taskId != null && runId == null) {
      return resumeTask(context, taskId, resume.getBudget(), principal);
    }
    if (runId == null || taskId != null) {
      throw AdmissionRefusal.invalid("name either a task or a run");
    }
    if (resume.getBudget() != null) {
      throw AdmissionRefusal.invalid("a budget belongs to one task; resume that task with it");
    }
    return reopenRun(context, runId, principal);
  }

  static void resumeChild(
      CommandContext context, TaskState parent, TaskState child, ResumeChild resume) {
    if (child.getGeneration() != resume.getGeneration()) {
      return;
    }
    String message = resume.getMessage();
    if (message != null) {
      Messages.send(context, child, message, parent.getTaskId());
    }
    if (child.getRow() != null && child.getPhase() == Phase.ENDED) {
      RowTasks.beginTry(context, child);
    }
    checkAndRestart(context, child, resume.getBudget(), "its parent resumed it");
  }

  /** Resumes a root that was stopped, as its run reopens. */
  static void reviveRoot(CommandContext context, TaskState task) {
    if (task.getParentId() == null
        && task.getPhase() == Phase.ENDED
        && task.getReason() == Reason.STOPPED) {
      String obstacle = obstacleTo(context, task);
      if (obstacle == null) {
        restart(context, task, "its run was resumed");
      } else {
        context.emit(task, new Moved(Phase.ENDED, "not resumed: " + obstacle));
      }
    }
  }

  /** Brings back a child that only ended because its parent did, as that parent is resumed. */
  static void reviveChild(CommandContext context, TaskState child) {
    if (child.getPhase() != Phase.ENDED
        || !owesResult(child)
        || Gate.closedBy(context, child) != null
        || parentWaitsForKey(context, child)) {
      return;
    }
    if (Permits.barsRerun(context, child)) {
      forgoRevival(context, child);
    } else {
      restart(context, child, "its parent was resumed");
    }
  }

  /** Makes a child's end final: it will not come back with its parent, who gets its result now. */
  static void forgoRevival(CommandContext context, TaskState child) {
    if (owesResult(child)) {
      child.setEnding(null);
      context.save(child);
      TaskState parent = context.parentOf(child);
      if (parent != null) {
        Spawns.deliverResult(context, parent, child);
      }
    }
  }

  private static String resumeTask(
      CommandContext context, String id, @Nullable Budget budget, @Nullable String principal) {
    if (context.draft.get(Tables.STOP_MARKS.key(id)) != null) {
      context.draft.delete(Tables.STOP_MARKS.key(id));
      return "task " + id + " has not arrived; it will run when it does";
    }
    TaskState task = context.namedTask(id);
    if (task.getPhase() == Phase.ENDED
        && task.getStatus() == Status.SUCCEEDED
        && task.getMessages() == 0) {
      throw AdmissionRefusal.wrongState(
          "task " + id + " succeeded; send it a message first, or submit a new task");
    }
    TaskState parent = context.parentOf(task);
    // The parent has counted this child as settled, and may be spending what it gave back.
    if (parent != null && ChildBudgets.isLimited(parent.getAllowance())) {
      throw AdmissionRefusal.wrongState(
          "task "
              + id
              + " spends the budget of "
              + parent.getTaskId()
              + ", so only that parent can resume it");
    }
    checkAndRestart(context, task, budget, "it was resumed" + Records.by(principal));
    return "resumed task " + id + " as generation " + task.getGeneration();
  }

  private static String reopenRun(CommandContext context, String id, @Nullable String principal) {
    RunState run = context.draft.get(Tables.RUNS.key(id));
    if (run == null) {
      throw new AdmissionRefusal(RefusalCode.NOT_FOUND, "there is no run " + id);
    }
    if (run.getStopped() && run.getLive() > 0) {
      throw AdmissionRefusal.wrongState(
          "run " + id + " is still stopping; unfinished tasks: " + run.getLive());
    }
    run.setStopped(false);
    Runs.touch(context, run);
    context.emit(new RunGated(false, principal)).setRunId(id);
    Sweeps.start(context, Sweeps.Kind.REVIVE_RUN, id);
    return "reopened run " + id + "; resuming its stopped tasks";
  }

  private static void checkAndRestart(
      CommandContext context, TaskState task, @Nullable Budget budget, String detail) {
    if (budget != null) {
      Allowances.checkCap(context.agent(task.getAgent()), budget);
      task.setAllowance(Allowances.raise(task.getAllowance(), budget));
    }
    String obstacle = obstacleTo(context, task);
    if (obstacle != null) {
      throw AdmissionRefusal.wrongState(
          "task " + task.getTaskId() + " cannot be resumed: " + obstacle);
    }
    restart(context, task, detail);
  }

  private static @Nullable String obstacleTo(CommandContext context, TaskState task) {
    if (task.getPhase() != Phase.ENDED) {
      return "it has not ended";
    }
    if (task.getParentId() != null
        && (task.getReason() == Reason.REFUSED || context.parentOf(task) == null)) {
      return "it is a child that was refused, or whose parent is forgotten";
    }
    if (RowTasks.isReplaced(context, task)) {
      return "another task has taken over its row";
    }
    if (Retention.mayLackJournal(context, task)) {
      return "an earlier release ran it over 28 days ago, and without its journal, which is kept"
          + " for 30, it would repeat its effects; submit a new task";
    }
    Ending closed = Gate.closedBy(context, task);
    if (closed != null) {
      return closed.getDetail() + "; resume that instead";
    }
    if (parentWaitsForKey(context, task)) {
      return "its parent waits for its turn";
    }
    List<Call> unknown = Permits.unknownOutcomes(context, task);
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

  /** A resumed lead's children are part of its work, so they too wait until it has its key. */
  private static boolean parentWaitsForKey(CommandContext context, TaskState child) {
    TaskState parent = context.parentOf(child);
    return parent != null && KeyQueues.isWaiting(context, parent);
  }

  private static boolean owesResult(TaskState child) {
    Ending ending = child.getEnding();
    return ending != null && ending.getInherited();
  }

  static void restart(CommandContext context, TaskState task, String detail) {
    RunState run = context.runOf(task);
    Runs.countEnded(run, task, -1);
    Runs.countLive(context, run, 1);
    TaskState parent = context.parentOf(task);
    if (parent != null) {
      Brood brood = ChildBudgets.broodOf(parent);
      brood.setLive(brood.getLive() + 1);
      brood.setOutstanding(brood.getOutstanding() + (owesResult(task) ? 0 : 1));
      context.save(parent);
    }
    task.setGeneration(task.getGeneration() + 1);
    task.setEnding(null);
    task.setStatus(null);
    task.setReason(null);
    task.setLosses(0);
    task.setFailures(0);
    TaskRequest request = context.requestOf(task).getRequest();
    task.setDeadlineMs(Deadlines.fromNow(context, request, parent));
    KeyQueues.join(context, task, request);
    context.emit(task, new Moved(Phase.QUEUED, detail));
    if (RowDoubts.endsAtOnce(context, task)) {
      return;
    }
    Gate.enter(context, task);
    if (task.getBrood() != null) {
      Sweeps.start(context, Sweeps.Kind.REVIVE_CHILDREN, task.getTaskId());
    }
  }
}
