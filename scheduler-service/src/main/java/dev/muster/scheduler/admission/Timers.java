package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNullElse;

import dev.muster.scheduler.admission.state.Row;
import dev.muster.scheduler.admission.state.Table;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Outage;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.Tick;
import dev.muster.schemas.task.Reason;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What happens because time has passed. Every task that has not ended has exactly one alarm. */
final class Timers {
  static final long UNKNOWN_AGENT_MS = 60_000;
  static final long LOST_WORKSPACE_MS = 300_000;
  private static final long MOVE_ON_MS = 3_000;
  private static final long NEVER = Long.MAX_VALUE;
  private static final int PAGE = 64;

  private Timers() {}

  static void tick(CommandContext context, Tick tick) {
    if (tick.getRetentionMs() != null) {
      context.totals.setRetentionMs(tick.getRetentionMs());
    }
    Workers.expireLeases(context);
    for (Row<Pointer> row : due(context, Tables.PENDING, context.now(), PAGE)) {
      // An earlier expiry may have ended the task, and voided this approval.
      if (context.draft.get(row.key()) != null) {
        fire(context, "the approval of task", row, () -> Approvals.expire(context, row.value()));
      }
    }
    for (Row<Pointer> row : due(context, Tables.LANE_HOLDS, context.now(), PAGE)) {
      context.draft.delete(row.key());
      String lane = row.value().getId();
      context.isolate("a place in lane", lane, () -> Lanes.freePlace(context, lane));
    }
    for (Row<Pointer> row : due(context, Tables.ALARMS, context.now(), PAGE)) {
      if (context.draft.get(row.key()) != null) {
        fire(
            context,
            "the timer of task",
            row,
            () -> ring(context, context.task(row.value().getId())));
      }
    }
    Lanes.serveAll(context);
    context.isolate("the timer of model outages", "", () -> Outages.tick(context));
    context.isolate("the search for deadlocks", "", () -> WriterDeadlocks.breakOne(context));
    Erasures.tick(context);
    Retention.expire(context);
    if (tick.getForgets()) {
      context.isolate("the search for expired work", "", () -> FinishedWork.forgetDue(context));
    }
  }

  /** Sets a task's alarm for where it stands now, and saves the task. */
  static void arm(CommandContext context, TaskState task) {
    Long before = task.getAlarmMs();
    Long after = alarmOf(context, task);
    if (!Objects.equals(before, after)) {
      if (before != null) {
        context.draft.delete(Tables.ALARMS.key(before).and(task.getTaskId()));
      }
      if (after != null) {
        context.draft.put(
            Tables.ALARMS.key(after).and(task.getTaskId()), Records.pointer(task.getTaskId()));
      }
      task.setAlarmMs(after);
    }
    context.save(task);
  }

  /** When a timer is next due, which is at once if sliced work is left. */
  static long nextDueMs(CommandContext context) {
    long next =
        Sweeps.anyLeft(context) || Erasures.anyDue(context)
            ? 0
            : requireNonNullElse(context.totals.getNextExpiryMs(), NEVER);
    for (Table<Pointer> table : List.of(Tables.ALARMS, Tables.PENDING, Tables.LANE_HOLDS)) {
      Row<Pointer> first = context.draft.first(table.all());
      next = first == null ? next : Math.min(next, first.key().firstNumber());
    }
    for (Outage outage : Outages.all(context)) {
      next = Math.min(next, Outages.dueMs(outage));
    }
    return next;
  }

  /**
   * From when routine ticks are needed. With no work, heartbeats keep the time until one is late.
   */
  static long routineFromMs(CommandContext context) {
    return context.draft.values(Tables.WORKERS.all()).stream()
        .mapToLong(worker -> context.totals.getLive() > 0 ? 0 : Workers.lateAtMs(context, worker))
        .min()
        .orElse(NEVER);
  }

  /** A timer that cannot be served fails its task, and is dropped in any case. */
  private static void fire(CommandContext context, String kind, Row<Pointer> timer, Runnable work) {
    String id = timer.value().getId();
    Runnable drop = () -> context.draft.delete(timer.key());
    Runnable fail =
        () -> {
          drop.run();
          Isolation.failTask(context, id);
        };
    context.isolate(kind, id, work, fail, drop);
  }

  private static List<Row<Pointer>> due(
      CommandContext context, Table<Pointer> table, long nowMs, int limit) {
    return context.draft.scan(table.all(), table.key(nowMs + 1), limit);
  }

  private static @Nullable Long alarmOf(CommandContext context, TaskState task) {
    if (task.getPhase() == Phase.ENDED) {
      return null;
    }
    if (task.getPhase() == Phase.CLOSING || task.getEnding() != null) {
      return NEVER;
    }
    long sooner = requireNonNullElse(Waits.wakeTime(task), NEVER);
    if (task.getPhase() == Phase.QUEUED && !task.getWorkspace().isEmpty()) {
      sooner = context.now() + (task.getMayMove() ? MOVE_ON_MS : LOST_WORKSPACE_MS);
    } else if (task.getPhase() == Phase.QUEUED && lacksAgent(context, task)) {
      sooner = task.getSinceMs() + UNKNOWN_AGENT_MS;
    } else if (KeyDeadlocks.isPossible(context, task)) {
      sooner = KeyDeadlocks.nextLookMs(context, task);
    } else if (Deadlines.waitsForCap(context, task)) {
      sooner = Math.min(sooner, context.now() + Deadlines.DEFAULT_MS / 2);
    }
    return Math.min(sooner, task.getDeadlineMs());
  }

  private static void ring(CommandContext context, TaskState task) {
    Writers.moveIfStranded(context, task);
    Deadlines.renewIfWaiting(context, task);
    Ending ending = overdue(context, task);
    if (ending != null) {
      Endings.cancel(context, task, ending);
    } else {
      Waits.wakeIfDue(context, task);
      arm(context, task);
    }
  }

  private static @Nullable Ending overdue(CommandContext context, TaskState task) {
    if (context.now() >= task.getDeadlineMs()) {
      String where =
          task.getPhase() == Phase.RUNNING
              ? "it was still running"
              : Explanations.message(context, task);
      return new Ending(Reason.TIMED_OUT, "its deadline passed: " + where, false);
    }
    if (KeyDeadlocks.isPossible(context, task)) {
      return KeyDeadlocks.find(context, task);
    }
    if (task.getPhase() != Phase.QUEUED || Gate.check(context, task) != Blocker.NO_WORKER) {
      return null;
    }
    if (!task.getWorkspace().isEmpty() && !task.getMayMove()) {
      return new Ending(Reason.WORKSPACE_LOST, Explanations.message(context, task), false);
    }
    return lacksAgent(context, task)
        ? new Ending(Reason.REFUSED, Explanations.unknownAgent(context, task.getAgent()), false)
        : null;
  }

  /** A trigger's task waits, since refusing it would use up a whole topic, record by record. */
  private static boolean lacksAgent(CommandContext context, TaskState task) {
    return !context.agent(task.getAgent()).getOffered()
        && context.requestOf(task).getTrigger() == null;
  }
}
