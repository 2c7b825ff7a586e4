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
  static long keep(Turn turn, Kind kind, String id) {
    long expiry = turn.now() + KEEP_MS;
    turn.draft.put(
        Tables.EXPIRIES.key(expiry).and(turn.nextTicket()), new Pointer(id, kind.name()));
    if (turn.totals.getNextExpiryMs() == null) {
      turn.totals.setNextExpiryMs(expiry);
    }
    return expiry;
  }

  static void expire(Turn turn) {
    Long next = turn.totals.getNextExpiryMs();
    if (next == null || next > turn.now()) {
      return;
    }
    turn.totals.setNextExpiryMs(null);
    // Starting at the saved time skips the deleted keys before it.
    List<Row<Pointer>> page =
        turn.draft.scan(Tables.EXPIRIES.key(next), Tables.EXPIRIES.all().end(), PAGE + 1);
    for (int i = 0; i < page.size(); i++) {
      Row<Pointer> row = page.get(i);
      if (i == PAGE || row.key().firstNumber() > turn.now()) {
        turn.totals.setNextExpiryMs(row.key().firstNumber());
        return;
      }
      turn.draft.delete(row.key());
      String id = row.value().getId();
      turn.isolate(
          "the expiry of", id, () -> drop(turn, Kind.valueOf(row.value().getDetail()), id));
    }
  }

  /** Drops a slice of a run's old tasks, parents first. Returns where to go on, or null. */
  static @Nullable Long forgetSome(Turn turn, String runId, long cursor) {
    RunState run = turn.draft.get(Tables.RUNS.key(runId));
    if (run == null) {
      return null;
    }
    turn.spend();
    RowKey<Pointer> members = Tables.MEMBERS.key(runId);
    List<Row<Pointer>> next = turn.draft.scan(members.and(cursor), members.end(), 1);
    if (next.isEmpty()) {
      forgetIfEmpty(turn, run);
      return null;
    }
    TaskState task = turn.findTask(next.getFirst().value().getId());
    if (task == null || !task.getRunId().equals(runId)) {
      // A later batch has taken it over.
      turn.draft.delete(next.getFirst().key());
      return next.getFirst().key().lastNumber();
    }
    if (task.getPhase() != Phase.ENDED || task.getSinceMs() + KEEP_MS > turn.now()) {
      return null;
    }
    if (task.getBrood() == null
        || (dropSome(turn, Spawns.childrenOf(task)) && dropSome(turn, Spawns.resultsOf(task)))) {
      turn.draft.delete(next.getFirst().key());
      forget(turn, run, task);
    }
    return next.getFirst().key().lastNumber();
  }

  private static void drop(Turn turn, Kind kind, String id) {
    switch (kind) {
      case RECEIPT -> turn.draft.delete(Tables.RECEIPTS.key(id));
      case STOP_MARK -> turn.draft.delete(Tables.STOP_MARKS.key(id));
      case WORKER -> turn.draft.delete(Tables.GONE.key(id));
      case APPROVAL -> turn.draft.delete(Tables.APPROVALS.key(id));
      case RUN -> {
        RunState run = turn.draft.get(Tables.RUNS.key(id));
        if (run != null && isExpired(turn, run)) {
          Sweeps.start(turn, Sweeps.Kind.FORGET_RUN, id);
        }
      }
    }
  }

  static boolean isExpired(Turn turn, RunState run) {
    Long expiry = run.getExpiresMs();
    return expiry != null && expiry <= turn.now();
  }

  private static void forgetIfEmpty(Turn turn, RunState run) {
    if (run.getTasks() == 0 && isExpired(turn, run)) {
      turn.draft.delete(Tables.RUNS.key(run.getRunId()));
      turn.draft.delete(Runs.orderKey(run));
      turn.emit(new RunForgotten()).setRunId(run.getRunId());
    }
  }

  private static void forget(Turn turn, RunState run, TaskState task) {
    String id = task.getTaskId();
    for (int generation = 1; generation <= task.getGeneration(); generation++) {
      turn.draft.delete(Tables.REPORTS.key(id).and(generation));
    }
    for (long number = 1; number <= task.getMessages(); number++) {
      turn.draft.delete(Tables.MESSAGES.key(id).and(number));
    }
    for (Call call : Permits.callsOf(turn, task)) {
      turn.draft.delete(Permits.keyOf(task, call.getAsk().getCallKey()));
    }
    RowTasks.forget(turn, task);
    turn.draft.delete(Tables.PROGRESS.key(id));
    turn.draft.delete(Tables.REQUESTS.key(id));
    turn.draft.delete(Tables.TASKS.key(id));
    Runs.countEnded(run, task, -1);
    run.setTasks(run.getTasks() - 1);
    turn.save(run);
  }

  /** Returns whether nothing is left under the prefix. */
  private static <V extends SpecificRecord> boolean dropSome(Turn turn, RowKey<V> prefix) {
    List<Row<V>> page = turn.draft.scan(prefix, prefix.end(), PAGE);
    for (Row<V> row : page) {
      turn.spend();
      turn.draft.delete(row.key());
    }
    return page.size() < PAGE;
  }
}
