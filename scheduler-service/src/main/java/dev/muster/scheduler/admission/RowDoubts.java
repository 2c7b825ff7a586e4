package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.admission.RowState;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import java.util.List;

/**
 * Earlier tries of a row that no journal accounts for: a command with an external effect, or a task
 * that cannot be resumed. Each becomes a call whose outcome is unknown, for a person to reconcile.
 */
final class RowDoubts {
  private static final String EARLIER_TASK = "earlier-task";

  private RowDoubts() {}

  static boolean isInDoubt(TaskState task) {
    RowState row = task.getRow();
    return row != null && row.getInDoubt();
  }

  /** Ends a new task at once, since the one that it replaces may have had an effect. */
  static void inherit(CommandContext context, TaskState task, String earlierId) {
    requireNonNull(task.getRow()).setInDoubt(true);
    task.setNoEffects(false);
    openEarlier(context, task, "the earlier task " + earlierId);
    endUnknown(context, task);
  }

  /** An agent that ran to its end may have had its effect, unless it asked to be tried again. */
  static void beforeRetry(CommandContext context, TaskState task) {
    Report last = context.draft.require(Reports.keyOf(task));
    TaskError error = last.getError();
    boolean ranToItsEnd = !last.getSynthesized() || last.getReason() == Reason.ERROR;
    if (ranToItsEnd && (error == null || error.getKind() != ErrorClass.TRANSIENT)) {
      requireNonNull(task.getRow()).setInDoubt(true);
    }
  }

  /** Ends a resumed row that must not run, and returns whether it did. */
  static boolean endsAtOnce(CommandContext context, TaskState task) {
    RowState row = task.getRow();
    if (row == null) {
      return false;
    }
    if (task.getAttempt() == 0 && row.getInDoubt()) {
      Call call = context.draft.get(Permits.keyOf(task, EARLIER_TASK));
      if (call == null) {
        openEarlier(context, task, "an earlier task for this row");
      } else if (call.getState() == CallState.HAPPENED) {
        Permits.drop(context, task, call);
        Endings.conclude(context, task, confirmed(call));
        return true;
      } else if (call.getState() == CallState.READY) {
        Permits.drop(context, task, call);
        row.setInDoubt(false);
        task.setNoEffects(true);
      }
    }
    boolean unknown = !Permits.unknownOutcomes(context, task).isEmpty();
    if (unknown) {
      endUnknown(context, task);
    }
    return unknown;
  }

  /**
   * Keeps an agent whose whole attempt is one external effect from running a second time. Only its
   * request for the permit shows that it is such an agent.
   */
  static void checkCall(CommandContext context, TaskState task, Call call, boolean isNew) {
    AskPermit ask = call.getAsk();
    if (!isInDoubt(task) || !ask.getWholeAttempt() || !ask.getUnrepeatable()) {
      return;
    }
    requireNonNull(task.getRow()).setInDoubt(false);
    context.save(task);
    if (isNew) {
      call.setState(CallState.OUTCOME_UNKNOWN);
      keepAsProgress(context, task);
      Endings.cancel(context, task, unknown(task, ask));
    }
  }

  /** So that the row keeps the last try's error and partial output. */
  private static void keepAsProgress(CommandContext context, TaskState task) {
    Report last =
        context.draft.require(Tables.REPORTS.key(task.getTaskId()).and(task.getGeneration() - 1));
    String output = last.getStatus() == Status.FAILED ? null : last.getOutput();
    context.draft.put(
        Tables.PROGRESS.key(task.getTaskId()),
        Progress.newBuilder().setSummary(last.getSummary()).setOutput(output).build());
    task.setHasProgress(true);
  }

  private static void openEarlier(CommandContext context, TaskState task, String what) {
    AskPermit ask =
        AskPermit.newBuilder()
            .setWorkerId("")
            .setRef(Records.refOf(task))
            .setCallKey(EARLIER_TASK)
            .setTool(what)
            .setUnrepeatable(true)
            .build();
    Call call = Permits.open(context, task, ask);
    call.setState(CallState.OUTCOME_UNKNOWN);
    Permits.save(context, task, call);
  }

  private static void endUnknown(CommandContext context, TaskState task) {
    List<Call> calls = Permits.unknownOutcomes(context, task);
    Endings.end(context, task, unknown(task, calls.getFirst().getAsk()));
  }

  private static Ending unknown(TaskState task, AskPermit ask) {
    String why =
        "%s may have had its effect, so the row waits until task %s is reconciled"
            .formatted(ask.getTool(), task.getTaskId());
    return new Ending(Reason.OUTCOME_UNKNOWN, why, false);
  }

  private static Report confirmed(Call call) {
    return Report.newBuilder()
        .setStatus(Status.SUCCEEDED)
        .setSummary("A person confirmed that " + call.getAsk().getTool() + " took effect.")
        .setOutput(call.getResult())
        .build();
  }
}
