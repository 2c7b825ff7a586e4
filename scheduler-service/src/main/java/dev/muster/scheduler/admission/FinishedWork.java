package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNullElse;

import dev.muster.scheduler.admission.state.Row;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Pointer;
import java.time.Duration;
import java.util.List;

/**
 * Lists what has finished by the time at which it did. A change of retention so holds for all that
 * is still stored.
 */
final class FinishedWork {
  private static final long LONGEST_STEP_MS = Duration.ofMinutes(1).toMillis();
  private static final int PAGE = 1_024;

  private FinishedWork() {}

  /** False until a tick gives the default. Logs of earlier releases replay with a fixed week. */
  static boolean hasRetention(CommandContext context) {
    return context.totals.getRetentionMs() != null;
  }

  static long retentionMs(CommandContext context) {
    Long usual = context.totals.getRetentionMs();
    return usual == null
        ? Retention.WEEK_MS
        : requireNonNullElse(context.limits().getRetentionMs(), usual);
  }

  /** Notes that something finished at that time. */
  static void add(CommandContext context, Retention.Kind kind, String id, long finishedMs) {
    // Rounded up, so that a run's tasks share entries, and entries share ticks.
    long step = Math.min(retentionMs(context) / 100, LONGEST_STEP_MS);
    long time = Math.ceilDiv(finishedMs, step) * step;
    context.draft.put(
        Tables.FINISHED.key(time).and(kind.name()).and(id), new Pointer(id, kind.name()));
    context.totals.setOldestFinishMs(
        Math.min(time, requireNonNullElse(context.totals.getOldestFinishMs(), time)));
  }

  static long nextDueMs(CommandContext context) {
    Long oldest = context.totals.getOldestFinishMs();
    return oldest == null ? Long.MAX_VALUE : oldest + retentionMs(context);
  }

  /** Starts on a page of what has passed its retention, once the last page is done. */
  static void forgetDue(CommandContext context) {
    Long oldest = context.totals.getOldestFinishMs();
    if (oldest == null
        || nextDueMs(context) > context.now()
        || context.draft.first(Tables.SWEEPS.key(Sweeps.Kind.FORGET_RUN.name())) != null) {
      return;
    }
    // Starting at the saved time skips the deleted keys before it.
    var end = Tables.FINISHED.key(context.now() - retentionMs(context) + 1);
    List<Row<Pointer>> due = context.draft.scan(Tables.FINISHED.key(oldest), end, PAGE);
    for (Row<Pointer> row : due) {
      context.draft.delete(row.key());
      String id = row.value().getId();
      if (Retention.Kind.valueOf(row.value().getDetail()) == Retention.Kind.RUN) {
        Sweeps.start(context, Sweeps.Kind.FORGET_RUN, id);
      } else {
        context.draft.delete(Tables.APPROVALS.key(id));
      }
    }
    var from = due.isEmpty() ? end : due.getLast().key();
    List<Row<Pointer>> next = context.draft.scan(from, Tables.FINISHED.all().end(), 1);
    context.totals.setOldestFinishMs(next.isEmpty() ? null : next.getFirst().key().firstNumber());
  }
}
