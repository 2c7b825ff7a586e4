package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNullElse;

import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Brood;
import dev.muster.schemas.admission.ChildResult;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.ResumeChild;
import dev.muster.schemas.admission.RowClaim;
import dev.muster.schemas.admission.Spawn;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Status;

/** A parent's orders about its children, and the results that it gets back. */
final class Spawns {
  private static final int MOST_AT_ONCE = 200;

  private Spawns() {}

  static void spawn(CommandContext context, Spawn spawn) {
    TaskState parent = Attempts.current(context, spawn.getWorkerId(), spawn.getRef());
    int count = spawn.getChildren().size() + spawn.getResume().size() + spawn.getStop().size();
    if (count > MOST_AT_ONCE) {
      throw new AdmissionRefusal(
          RefusalCode.TOO_LARGE, count + " children in one spawn; the most is " + MOST_AT_ONCE);
    }
    Spending.raise(context, parent, spawn.getUsage());
    if (parent.getBrood() == null) {
      parent.setBrood(ChildBudgets.newBrood());
    }
    steer(context, parent, spawn);
    for (Submit submit : spawn.getChildren()) {
      TaskState known = context.findTask(submit.getRequest().getTaskId());
      RowClaim claim = submit.getRow();
      if (known != null) {
        Submissions.checkSame(known, submit, parent.getTaskId());
      } else if (claim != null) {
        RowTasks.start(context, parent, submit, claim);
      } else {
        admit(context, parent, create(context, parent, submit), spawn.getRows());
      }
    }
    for (ResumeChild resume : spawn.getResume()) {
      Resumes.resumeChild(context, parent, childOf(context, parent, resume.getTaskId()), resume);
    }
    for (String id : spawn.getStop()) {
      Endings.cancel(
          context,
          childOf(context, parent, id),
          new Ending(Reason.STOPPED, "its parent stopped it", false));
    }
  }

  static void deliverResult(CommandContext context, TaskState parent, TaskState child) {
    Brood brood = ChildBudgets.broodOf(parent);
    long number = brood.getResults() + 1;
    brood.setResults(number);
    brood.setOutstanding(brood.getOutstanding() - 1);
    if (child.getStatus() != Status.SUCCEEDED) {
      brood.setLastFailure(number);
    }
    context.draft.put(
        resultsOf(parent).and(number),
        new ChildResult(
            number,
            child.getTaskId(),
            child.getGeneration(),
            ChildBudgets.shareOf(child).getCharged(),
            null));
    context.save(parent);
    Waits.wakeIfDue(context, parent);
  }

  static RowKey<ChildResult> resultsOf(TaskState parent) {
    return Tables.RESULTS.key(parent.getTaskId()).and(parent.getIncarnation());
  }

  static RowKey<Pointer> childrenOf(TaskState parent) {
    return Tables.CHILDREN.key(parent.getTaskId()).and(parent.getIncarnation());
  }

  private static void steer(CommandContext context, TaskState parent, Spawn spawn) {
    Brood brood = ChildBudgets.broodOf(parent);
    Integer concurrency = spawn.getConcurrency();
    if (concurrency != null) {
      if (concurrency < 1) {
        throw AdmissionRefusal.invalid("concurrency must be at least 1");
      }
      brood.setConcurrency(concurrency);
      Sweeps.start(context, Sweeps.Kind.RELEASE_CHILDREN, parent.getTaskId());
    }
    Long limit = spawn.getToolCallLimit();
    if (limit != null && !limit.equals(brood.getToolCallLimit())) {
      brood.setToolCallLimit(limit);
      for (TaskState task : Workers.running(context)) {
        if (parent.getTaskId().equals(task.getParentId())) {
          Waits.nudge(context, task);
        }
      }
    }
  }

  /** Records a new child, which the caller then admits or ends. */
  static TaskState create(CommandContext context, TaskState parent, Submit submit) {
    TaskState child = Submissions.create(context, submit, parent);
    child.setShare(ChildBudgets.newShare());
    Brood brood = ChildBudgets.broodOf(parent);
    brood.setLive(brood.getLive() + 1);
    brood.setOutstanding(brood.getOutstanding() + 1);
    context.draft.put(
        childrenOf(parent).and(context.nextTicket()), Records.pointer(child.getTaskId()));
    return child;
  }

  static void admit(CommandContext context, TaskState parent, TaskState child, boolean row) {
    Limits limits = context.limits();
    TaskState tree = context.task(requireNonNullElse(parent.getTreeId(), parent.getTaskId()));
    String refusal = ChildBudgets.unbounded(parent, child);
    if (child.getDepth() > limits.getDepth()) {
      refusal = "limits.depth allows " + limits.getDepth() + " levels of children";
    } else if (!row && tree.getDescendants() >= limits.getDescendants()) {
      refusal =
          "limits.descendants allows "
              + tree.getTaskId()
              + " no more than "
              + limits.getDescendants();
    } else if (!row) {
      child.setTreeId(tree.getTaskId());
      tree.setDescendants(tree.getDescendants() + 1);
      context.save(tree);
    }
    Submissions.admit(context, child, refusal);
  }

  private static TaskState childOf(CommandContext context, TaskState parent, String id) {
    TaskState child = context.findTask(id);
    if (child == null || !parent.getTaskId().equals(child.getParentId())) {
      throw new AdmissionRefusal(RefusalCode.NOT_FOUND, parent.getTaskId() + " has no child " + id);
    }
    return child;
  }
}
