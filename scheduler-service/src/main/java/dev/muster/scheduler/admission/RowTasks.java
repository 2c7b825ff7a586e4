package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.RowClaim;
import dev.muster.schemas.admission.RowState;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.RowTry;
import dev.muster.schemas.rows.RowLabels;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.TaskRequest;
import org.jspecify.annotations.Nullable;

/**
 * Decides which task tries a batch's row. A row has one task at a time, whichever batches want it,
 * and a task that may have had an effect is resumed, never replaced unasked.
 */
final class RowTasks {
  private RowTasks() {}

  static void start(CommandContext context, TaskState batch, Submit submit, RowClaim claim) {
    RowTry seen = claim.getLastTry();
    TaskState last = lastTask(context, submit, claim);
    if (last != null && isRepeat(last, batch, submit)) {
      return;
    }
    if (last != null && !isAsSeen(last, seen)) {
      skip(context, batch, submit, last);
    } else if (seen == null || !seen.getResume() || hasNothingToRepeat(last, claim)) {
      Spawns.admit(context, batch, replace(context, batch, submit, claim, last), true);
    } else if (last != null && canResume(context, last, submit)) {
      resume(context, batch, submit, claim, last);
    } else {
      RowDoubts.inherit(context, replace(context, batch, submit, claim, last), seen.getTaskId());
    }
  }

  /** Whether another task has taken over this one's row. */
  static boolean isReplaced(CommandContext context, TaskState task) {
    RowState row = task.getRow();
    if (row == null) {
      return false;
    }
    Pointer holder = context.draft.get(Tables.ROWS.key(row.getKey()));
    return holder == null || !holder.getId().equals(task.getTaskId());
  }

  static void forget(CommandContext context, TaskState task) {
    RowState row = task.getRow();
    if (row != null && !isReplaced(context, task)) {
      context.draft.delete(Tables.ROWS.key(row.getKey()));
    }
  }

  private static @Nullable TaskState lastTask(
      CommandContext context, Submit submit, RowClaim claim) {
    Pointer holder = context.draft.get(Tables.ROWS.key(claim.getRow()));
    if (holder != null) {
      return context.task(holder.getId());
    }
    // Release 0.1.0 did not list its rows' tasks, and an id may since have been used again.
    RowTry seen = claim.getLastTry();
    TaskState named = seen == null ? null : context.findTask(seen.getTaskId());
    return named != null
            && named.getRow() == null
            && named.getParentId() != null
            && inputOf(context.requestOf(named)).equals(inputOf(submit))
        ? named
        : null;
  }

  private static String inputOf(Submit submit) {
    return Hashes.ofJson(
        PlainJson.parse(requireNonNullElse(submit.getRequest().getInput(), "null")));
  }

  private static boolean isRepeat(TaskState last, TaskState batch, Submit submit) {
    RowState row = last.getRow();
    return row != null
        && row.getTryId().equals(submit.getRequest().getTaskId())
        && batch.getTaskId().equals(last.getParentId());
  }

  private static boolean isAsSeen(TaskState last, @Nullable RowTry seen) {
    return seen != null
        && last.getPhase() == Phase.ENDED
        && last.getTaskId().equals(seen.getTaskId())
        && (seen.getGeneration() == 0
            ? last.getRow() == null
            : seen.getGeneration() == last.getGeneration());
  }

  private static boolean hasNothingToRepeat(@Nullable TaskState last, RowClaim claim) {
    return last == null
        ? claim.getEffectFree()
        : last.getAttempt() == 0 && !RowDoubts.isInDoubt(last);
  }

  private static boolean canResume(CommandContext context, TaskState last, Submit submit) {
    Long ranMs = last.getDispatchedMs() != null ? last.getDispatchedMs() : last.getStartedMs();
    return last.getAgent().equals(submit.getRequest().getAgent())
        && (ranMs == null || ranMs + Retention.JOURNAL_MS > context.now());
  }

  /** The batch still gets a report, from which the ledger tells it what the other batch did. */
  private static void skip(CommandContext context, TaskState batch, Submit submit, TaskState last) {
    Submit marked = Submit.newBuilder(submit).build();
    marked.getRequest().setLabels(RowLabels.skipped(submit.getRequest().getLabels()));
    String why =
        "task %s of batch %s got to this row first".formatted(last.getTaskId(), last.getParentId());
    Endings.end(
        context, Spawns.create(context, batch, marked), new Ending(Reason.REFUSED, why, false));
  }

  private static TaskState replace(
      CommandContext context,
      TaskState batch,
      Submit submit,
      RowClaim claim,
      @Nullable TaskState last) {
    if (last != null) {
      Resumes.forgoRevival(context, last);
      mark(context, last, claim);
    }
    TaskState task = Spawns.create(context, batch, submit);
    hold(context, task, submit, claim);
    return task;
  }

  /** The journal rests on the old request, so only what concerns its batch is replaced. */
  private static void resume(
      CommandContext context, TaskState batch, Submit submit, RowClaim claim, TaskState task) {
    Resumes.forgoRevival(context, task);
    hold(context, task, submit, claim);
    if (!batch.getTaskId().equals(task.getParentId())) {
      task.setParentId(batch.getTaskId());
      task.setShare(ChildBudgets.carriedOver(task));
      context.draft.put(
          Spawns.childrenOf(batch).and(context.nextTicket()), Records.pointer(task.getTaskId()));
      moveUnder(context, task, batch);
    }
    Submit stored = context.requestOf(task);
    TaskRequest asked = submit.getRequest();
    stored.setRequest(
        TaskRequest.newBuilder(stored.getRequest())
            .setLabels(asked.getLabels())
            .setBudget(asked.getBudget())
            .setDeadline(asked.getDeadline())
            .build());
    context.draft.put(Tables.REQUESTS.key(task.getTaskId()), stored);
    beginTry(context, task);
    RowDoubts.beforeRetry(context, task);
    Resumes.restart(context, task, "its row is tried again by " + batch.getTaskId());
  }

  /** Gives a row's task its request's budget anew, in which only running time starts over. */
  static void beginTry(CommandContext context, TaskState task) {
    task.setAllowance(Allowances.of(context.requestOf(task).getRequest().getBudget()));
    task.setRetrySpanMs(null);
    requireNonNull(task.getRow()).setNewTry(true);
  }

  static boolean isNewTry(TaskState task) {
    RowState row = task.getRow();
    return row != null && row.getNewTry();
  }

  /** Brings a task and its descendants, which have all ended, into their parent's run. */
  private static void moveUnder(CommandContext context, TaskState task, TaskState parent) {
    context.spend();
    task.setDepth(parent.getDepth() + 1);
    Runs.move(context, task, parent.getRunId());
    if (task.getBrood() != null) {
      for (Pointer pointer : context.draft.values(Spawns.childrenOf(task))) {
        TaskState child = context.findTask(pointer.getId());
        if (child != null && task.getTaskId().equals(child.getParentId())) {
          moveUnder(context, child, task);
        }
      }
    }
  }

  private static void hold(CommandContext context, TaskState task, Submit submit, RowClaim claim) {
    mark(context, task, claim).setTryId(submit.getRequest().getTaskId());
    context.draft.put(Tables.ROWS.key(claim.getRow()), Records.pointer(task.getTaskId()));
  }

  private static RowState mark(CommandContext context, TaskState task, RowClaim claim) {
    RowState row =
        requireNonNullElse(task.getRow(), new RowState(claim.getRow(), "", false, false));
    task.setRow(row);
    context.save(task);
    return row;
  }
}
