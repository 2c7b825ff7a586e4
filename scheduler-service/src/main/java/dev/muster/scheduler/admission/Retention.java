package dev.muster.scheduler.admission;

import dev.muster.scheduler.admission.state.Row;
import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.RunForgotten;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.TaskState;
import java.time.Duration;
import java.util.List;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** Drops records seven days after they were last needed. That is also the window for duplicates. */
final class Retention {
  static final long KEEP_MS = Duration.ofDays(7).toMillis();
  private static final int PAGE = 64;

  /** The names are stored. */
  enum Kind {
    RUN,
    RECEIPT,
    STOP_MARK,
    WORKER,
    APPROVAL
  }

  private Retention() {}

  /** Notes when a record may be dropped, and returns that time. */
  static long keep(CommandContext context, Kind kind, String id) {
    long expiry = context.now() + KEEP_MS;
    context.draft.put(
        Tables.EXPIRIES.key(expiry).and(context.nextTicket()), new Pointer(id, kind.name()));
    if (context.totals.getNextExpiryMs() == null) {
      context.totals.setNextExpiryMs(expiry);
    }
    return expiry;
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
    if (task.getPhase() != Phase.ENDED || task.getSinceMs() + KEEP_MS > context.now()) {
      return null;
    }
    if (task.getBrood() == null
        || (dropSome(context, Spawns.childrenOf(task))
            && dropSome(context, Spawns.resultsOf(task)))) {
      context.draft.delete(next.getFirst().key());
      forget(context, run, task);
    }
    return next.getFirst().key().lastNumber();
  }

  private static void drop(CommandContext context, Kind kind, String id) {
    switch (kind) {
      case RECEIPT -> context.draft.delete(Tables.RECEIPTS.key(id));
      case STOP_MARK -> context.draft.delete(Tables.STOP_MARKS.key(id));
      case WORKER -> context.draft.delete(Tables.GONE.key(id));
      case APPROVAL -> context.draft.delete(Tables.APPROVALS.key(id));
      case RUN -> {
        RunState run = context.draft.get(Tables.RUNS.key(id));
        if (run != null && isExpired(context, run)) {
          Sweeps.start(context, Sweeps.Kind.FORGET_RUN, id);
        }
      }
    }
  }

  static boolean isExpired(CommandContext context, RunState run) {
    Long expiry = run.getExpiresMs();
    return expiry != null && expiry <= context.now();
  }

  private static void forgetIfEmpty(CommandContext context, RunState run) {
    if (run.getTasks() == 0 && isExpired(context, run)) {
      context.draft.delete(Tables.RUNS.key(run.getRunId()));
      context.draft.delete(Runs.orderKey(run));
      context.emit(new RunForgotten()).setRunId(run.getRunId());
    }
  }

  private static void forget(CommandContext context, RunState run, TaskState task) {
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
