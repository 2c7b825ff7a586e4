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
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Decides which task tries a batch's row. A row has one task at a time, whichever batches want it,
 * and a task that may have had an effect is resumed, never replaced unasked.
 */
final class RowTasks {
  /** A journal is kept for 30 days after its last entry, and must outlast a wait in the queue. */
  private static final long JOURNAL_MS = Duration.ofDays(28).toMillis();

  private RowTasks() {}

  static void start(Turn turn, TaskState batch, Submit submit, RowClaim claim) {
    RowTry seen = claim.getLastTry();
    TaskState last = lastTask(turn, submit, claim);
    if (last != null && isRepeat(last, batch, submit)) {
      return;
    }
    if (last != null && !isAsSeen(last, seen)) {
      skip(turn, batch, submit, last);
    } else if (seen == null || !seen.getResume() || hasNothingToRepeat(last, claim)) {
      Spawns.admit(turn, batch, replace(turn, batch, submit, claim, last), true);
    } else if (last != null && canResume(turn, last, submit)) {
      resume(turn, batch, submit, claim, last);
    } else {
      RowDoubts.inherit(turn, replace(turn, batch, submit, claim, last), seen.getTaskId());
    }
  }

  /** Whether another task has taken over this one's row. */
  static boolean isReplaced(Turn turn, TaskState task) {
    RowState row = task.getRow();
    if (row == null) {
      return false;
    }
    Pointer holder = turn.draft.get(Tables.ROWS.key(row.getKey()));
    return holder == null || !holder.getId().equals(task.getTaskId());
  }

  static void forget(Turn turn, TaskState task) {
    RowState row = task.getRow();
    if (row != null && !isReplaced(turn, task)) {
      turn.draft.delete(Tables.ROWS.key(row.getKey()));
    }
  }

  private static @Nullable TaskState lastTask(Turn turn, Submit submit, RowClaim claim) {
    Pointer holder = turn.draft.get(Tables.ROWS.key(claim.getRow()));
    if (holder != null) {
      return turn.task(holder.getId());
    }
    // Release 0.1.0 did not list its rows' tasks, and an id may since have been used again.
    RowTry seen = claim.getLastTry();
    TaskState named = seen == null ? null : turn.findTask(seen.getTaskId());
    return named != null
            && named.getRow() == null
            && named.getParentId() != null
            && inputOf(turn.requestOf(named)).equals(inputOf(submit))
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

  private static boolean canResume(Turn turn, TaskState last, Submit submit) {
    Long ranMs = last.getDispatchedMs() != null ? last.getDispatchedMs() : last.getStartedMs();
    return last.getAgent().equals(submit.getRequest().getAgent())
        && (ranMs == null || ranMs + JOURNAL_MS > turn.now());
  }

  /** The batch still gets a report, from which the ledger tells it what the other batch did. */
  private static void skip(Turn turn, TaskState batch, Submit submit, TaskState last) {
    Submit marked = Submit.newBuilder(submit).build();
    marked.getRequest().setLabels(RowLabels.skipped(submit.getRequest().getLabels()));
    String why =
        "task %s of batch %s got to this row first".formatted(last.getTaskId(), last.getParentId());
    Endings.end(turn, Spawns.create(turn, batch, marked), new Ending(Reason.REFUSED, why, false));
  }

  private static TaskState replace(
      Turn turn, TaskState batch, Submit submit, RowClaim claim, @Nullable TaskState last) {
    if (last != null) {
      Resumes.forgoRevival(turn, last);
      mark(turn, last, claim);
    }
    TaskState task = Spawns.create(turn, batch, submit);
    hold(turn, task, submit, claim);
    return task;
  }

  /** The journal rests on the old request, so only what concerns its batch is replaced. */
  private static void resume(
      Turn turn, TaskState batch, Submit submit, RowClaim claim, TaskState task) {
    Resumes.forgoRevival(turn, task);
    hold(turn, task, submit, claim);
    if (!batch.getTaskId().equals(task.getParentId())) {
      task.setParentId(batch.getTaskId());
      task.setShare(Shares.carriedOver(task));
      turn.draft.put(
          Spawns.childrenOf(batch).and(turn.nextTicket()), Records.pointer(task.getTaskId()));
      moveUnder(turn, task, batch);
    }
    Submit stored = turn.requestOf(task);
    TaskRequest asked = submit.getRequest();
    stored.setRequest(
        TaskRequest.newBuilder(stored.getRequest())
            .setLabels(asked.getLabels())
            .setBudget(asked.getBudget())
            .setDeadline(asked.getDeadline())
            .build());
    turn.draft.put(Tables.REQUESTS.key(task.getTaskId()), stored);
    beginTry(turn, task);
    RowDoubts.beforeRetry(turn, task);
    Resumes.restart(turn, task, "its row is tried again by " + batch.getTaskId());
  }

  /** Gives a row's task its request's budget anew, in which only running time starts over. */
  static void beginTry(Turn turn, TaskState task) {
    task.setAllowance(Allowances.of(turn.requestOf(task).getRequest().getBudget()));
    task.setRetrySpanMs(null);
    requireNonNull(task.getRow()).setNewTry(true);
  }

  static boolean isNewTry(TaskState task) {
    RowState row = task.getRow();
    return row != null && row.getNewTry();
  }

  /** Brings a task and its descendants, which have all ended, into their parent's run. */
  private static void moveUnder(Turn turn, TaskState task, TaskState parent) {
    turn.spend();
    task.setDepth(parent.getDepth() + 1);
    Runs.move(turn, task, parent.getRunId());
    if (task.getBrood() != null) {
      for (Pointer pointer : turn.draft.values(Spawns.childrenOf(task))) {
        TaskState child = turn.findTask(pointer.getId());
        if (child != null && task.getTaskId().equals(child.getParentId())) {
          moveUnder(turn, child, task);
        }
      }
    }
  }

  private static void hold(Turn turn, TaskState task, Submit submit, RowClaim claim) {
    mark(turn, task, claim).setTryId(submit.getRequest().getTaskId());
    turn.draft.put(Tables.ROWS.key(claim.getRow()), Records.pointer(task.getTaskId()));
  }

  private static RowState mark(Turn turn, TaskState task, RowClaim claim) {
    RowState row =
        requireNonNullElse(task.getRow(), new RowState(claim.getRow(), "", false, false));
    task.setRow(row);
    turn.save(task);
    return row;
  }
}
