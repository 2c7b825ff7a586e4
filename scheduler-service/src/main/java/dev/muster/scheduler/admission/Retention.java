package dev.muster.scheduler.admission;

import dev.muster.scheduler.admission.state.Row;
import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.RunForgotten;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.TaskForgotten;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.task.RefusalCode;
import java.time.Duration;
import java.util.List;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/**
 * Drops finished work once its retention has passed. What guards against repeats and late arrivals
 * holds no text, and stays for a week however short the retention is.
 */
final class Retention {
  static final long WEEK_MS = Duration.ofDays(7).toMillis();

  /** Earlier releases' journals go after 30 days, and one must outlast a wait in the queue. */
  static final long JOURNAL_MS = Duration.ofDays(28).toMillis();

  private static final int PAGE = 64;
  private static final int MARK_DIGITS = 32;

  /** The names are stored. */
  enum Kind {
    RUN,
    RECEIPT,
    STOP_MARK,
    WORKER,
    APPROVAL,
    FORGOTTEN
  }

  private Retention() {}

  /** Notes that a record may be dropped in a week. */
  static void keep(CommandContext context, Kind kind, String id) {
    long expiry = context.now() + WEEK_MS;
    context.draft.put(
        Tables.EXPIRIES.key(expiry).and(context.nextTicket()), new Pointer(id, kind.name()));
    if (context.totals.getNextExpiryMs() == null) {
      context.totals.setNextExpiryMs(expiry);
    }
  }

  /** Notes that a record's retention starts now, and returns when that ends as things stand. */
  static long keepFinished(CommandContext context, Kind kind, String id) {
    if (FinishedWork.hasRetention(context)) {
      FinishedWork.add(context, kind, id, context.now());
    } else {
      keep(context, kind, id);
    }
    return context.now() + FinishedWork.retentionMs(context);
  }

  /** From now on, the ledger outlives a run of the same name. */
  static void keepLedger(CommandContext context, String name) {
    context.draft.put(Tables.NAMED_LEDGERS.key(Hashes.sha256(name)), Records.pointer(""));
  }

  static void refuseIfForgotten(CommandContext context, Submit submit) {
    String id = submit.getRequest().getTaskId();
    if (context.draft.get(Tables.FORGOTTEN.key(markOf(id, submit.getInputHash()))) != null) {
      throw new AdmissionRefusal(
          RefusalCode.CONFLICT,
          "task "
              + id
              + " has run, and its report has passed its retention; to run it again, give it"
              + " another task_id");
    }
  }

  /** The journal of an earlier release's task keeps its own term, however long the task is kept. */
  static boolean mayLackJournal(CommandContext context, TaskState task) {
    return FinishedWork.hasRetention(context)
        && !context.requestOf(task).getNamesUser()
        && task.getAttempt() > 0
        && Math.max(task.getSinceMs(), task.getDeadlineMs()) + JOURNAL_MS <= context.now();
  }

  static void expire(CommandContext context) {
    Long next = context.totals.getNextExpiryMs();
    if (next == null || next > context.now()) {
      return;
    }
    context.totals.setNextExpiryMs(null);
    // Starting at the saved time skips the deleted keys before it.
    List<Row<Pointer>> page =
        context.draft.scan(Tables.EXPIRIES.key(next), Tables.EXPIRIES.all().end(), PAGE + 1);
    for (int i = 0; i < page.size(); i++) {
      Row<Pointer> row = page.get(i);
      if (i == PAGE || row.key().firstNumber() > context.now()) {
        context.totals.setNextExpiryMs(row.key().firstNumber());
        return;
      }
      context.draft.delete(row.key());
      String id = row.value().getId();
      context.isolate(
          "the expiry of", id, () -> drop(context, Kind.valueOf(row.value().getDetail()), id));
    }
  }

  /** Drops a slice of a run's old tasks, parents first. Returns where to go on, or null. */
  static @Nullable Long forgetSome(CommandContext context, String runId, long cursor) {
    RunState run = context.draft.get(Tables.RUNS.key(runId));
    if (run == null) {
      return null;
    }
    context.spend();
    RowKey<Pointer> members = Tables.MEMBERS.key(runId);
    List<Row<Pointer>> next = context.draft.scan(members.and(cursor), members.end(), 1);
    if (next.isEmpty()) {
      forgetIfEmpty(context, run);
      return null;
    }
    TaskState task = context.findTask(next.getFirst().value().getId());
    if (task == null || !task.getRunId().equals(runId)) {
      // A later batch has taken it over.
      context.draft.delete(next.getFirst().key());
      return next.getFirst().key().lastNumber();
    }
    if (task.getPhase() != Phase.ENDED) {
      return null;
    }
    if (task.getSinceMs() + FinishedWork.retentionMs(context) > context.now()) {
      comeBack(context, runId, task.getSinceMs());
      return null;
    }
    if (dropBrood(context, task)) {
      context.draft.delete(next.getFirst().key());
      boolean hadLedger = hasOwnLedger(context, task.getTaskId());
      forget(context, run, task);
      announce(context, task, hadLedger);
    }
    return next.getFirst().key().lastNumber();
  }

  private static void drop(CommandContext context, Kind kind, String id) {
    switch (kind) {
      case RECEIPT -> context.draft.delete(Tables.RECEIPTS.key(id));
      case STOP_MARK -> context.draft.delete(Tables.STOP_MARKS.key(id));
      case WORKER -> context.draft.delete(Tables.GONE.key(id));
      case APPROVAL -> context.draft.delete(Tables.APPROVALS.key(id));
      case FORGOTTEN -> context.draft.delete(Tables.FORGOTTEN.key(id));
      case RUN -> {
        RunState run = context.draft.get(Tables.RUNS.key(id));
        if (run != null && FinishedWork.hasRetention(context)) {
          comeBack(context, id, run.getChangedMs());
        } else if (run != null && isExpired(context, run)) {
          Sweeps.start(context, Sweeps.Kind.FORGET_RUN, id);
        }
      }
    }
  }

  private static boolean isExpired(CommandContext context, RunState run) {
    return run.getExpiresMs() != null
        && run.getChangedMs() + FinishedWork.retentionMs(context) <= context.now();
  }

  private static void comeBack(CommandContext context, String runId, long finishedMs) {
    if (FinishedWork.hasRetention(context)) {
      FinishedWork.add(context, Kind.RUN, runId, finishedMs);
    }
  }

  private static void forgetIfEmpty(CommandContext context, RunState run) {
    String id = run.getRunId();
    if (run.getTasks() > 0) {
      return;
    }
    if (!isExpired(context, run)) {
      comeBack(context, id, run.getChangedMs());
    } else if (run.getStopped() && isUnderAWeekAgo(context, run.getChangedMs())) {
      keep(context, Kind.RUN, id);
    } else {
      dropRun(context, run);
      boolean dropsLedger = FinishedWork.hasRetention(context) && isUnused(context, id);
      context.emit(new RunForgotten(dropsLedger)).setRunId(id);
    }
  }

  private static void announce(CommandContext context, TaskState task, boolean hadLedger) {
    if (FinishedWork.hasRetention(context)) {
      context.emit(
          task,
          new TaskForgotten(
              task.getIncarnation(), hadLedger && isUnused(context, task.getTaskId())));
    }
    if (task.getParentId() == null && isUnderAWeekAgo(context, task.getSinceMs())) {
      String mark = markOf(task.getTaskId(), task.getInputHash());
      context.draft.put(Tables.FORGOTTEN.key(mark), Records.pointer(""));
      keep(context, Kind.FORGOTTEN, mark);
    }
  }

  /** A run and a batch can have one id, and then share its ledger. */
  private static boolean isUnused(CommandContext context, String ledger) {
    return context.draft.get(Tables.NAMED_LEDGERS.key(Hashes.sha256(ledger))) == null
        && context.draft.get(Tables.RUNS.key(ledger)) == null
        && !hasOwnLedger(context, ledger);
  }

  private static boolean hasOwnLedger(CommandContext context, String taskId) {
    Submit submit = context.draft.get(Tables.REQUESTS.key(taskId));
    return submit != null && submit.getOwnLedger();
  }

  private static boolean isUnderAWeekAgo(CommandContext context, long timeMs) {
    return timeMs + WEEK_MS > context.now();
  }

  private static String markOf(String taskId, String inputHash) {
    return Hashes.sha256(inputHash + taskId).substring(0, MARK_DIGITS);
  }

  /** Drops a slice of a task's lists of children and results, and says whether that was all. */
  static boolean dropBrood(CommandContext context, TaskState task) {
    return task.getBrood() == null
        || (dropSome(context, Spawns.childrenOf(task))
            && dropSome(context, Spawns.resultsOf(task)));
  }

  static void dropRun(CommandContext context, RunState run) {
    context.draft.delete(Tables.RUNS.key(run.getRunId()));
    context.draft.delete(Runs.orderKey(run));
  }

  static void forget(CommandContext context, RunState run, TaskState task) {
    String id = task.getTaskId();
    for (int generation = 1; generation <= task.getGeneration(); generation++) {
      context.draft.delete(Tables.REPORTS.key(id).and(generation));
    }
    for (long number = 1; number <= task.getMessages(); number++) {
      context.draft.delete(Tables.MESSAGES.key(id).and(number));
    }
    for (Call call : Permits.callsOf(context, task)) {
      context.draft.delete(Permits.keyOf(task, call.getAsk().getCallKey()));
    }
    RowTasks.forget(context, task);
    Turns.forget(context, task);
    context.draft.delete(Tables.PROGRESS.key(id));
    context.draft.delete(Tables.REQUESTS.key(id));
    context.draft.delete(Tables.TASKS.key(id));
    Runs.countEnded(run, task, -1);
    run.setTasks(run.getTasks() - 1);
    context.save(run);
  }

  /** Returns whether nothing is left under the prefix. */
  private static <V extends SpecificRecord> boolean dropSome(
      CommandContext context, RowKey<V> prefix) {
    List<Row<V>> page = context.draft.scan(prefix, prefix.end(), PAGE);
    for (Row<V> row : page) {
      context.spend();
      context.draft.delete(row.key());
    }
    return page.size() < PAGE;
  }
}
