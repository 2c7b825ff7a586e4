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

  static void tick(Turn turn) {
    Workers.expireLeases(turn);
    for (Row<Pointer> row : due(turn, Tables.PENDING, turn.now(), PAGE)) {
      // An earlier expiry may have ended the task, and voided this approval.
      if (turn.draft.get(row.key()) != null) {
        fire(turn, "the approval of task", row, () -> Approvals.expire(turn, row.value()));
      }
    }
    for (Row<Pointer> row : due(turn, Tables.LANE_HOLDS, turn.now(), PAGE)) {
      turn.draft.delete(row.key());
      String lane = row.value().getId();
      turn.isolate("a place in lane", lane, () -> Lanes.freePlace(turn, lane));
    }
    for (Row<Pointer> row : due(turn, Tables.ALARMS, turn.now(), PAGE)) {
      if (turn.draft.get(row.key()) != null) {
        fire(turn, "the timer of task", row, () -> ring(turn, turn.task(row.value().getId())));
      }
    }
    Lanes.serveAll(turn);
    turn.isolate("the timer of model outages", "", () -> Outages.tick(turn));
    turn.isolate("the search for deadlocks", "", () -> WriterDeadlocks.breakOne(turn));
    Retention.expire(turn);
  }

  /** Sets a task's alarm for where it stands now, and saves the task. */
  static void arm(Turn turn, TaskState task) {
    Long before = task.getAlarmMs();
    Long after = alarmOf(turn, task);
    if (!Objects.equals(before, after)) {
      if (before != null) {
        turn.draft.delete(Tables.ALARMS.key(before).and(task.getTaskId()));
      }
      if (after != null) {
        turn.draft.put(
            Tables.ALARMS.key(after).and(task.getTaskId()), Records.pointer(task.getTaskId()));
      }
      task.setAlarmMs(after);
    }
    turn.save(task);
  }

  /** When a timer is next due, which is at once if sliced work is left. */
  static long nextDueMs(Turn turn) {
    long next = Sweeps.anyLeft(turn) ? 0 : requireNonNullElse(turn.totals.getNextExpiryMs(), NEVER);
    for (Table<Pointer> table : List.of(Tables.ALARMS, Tables.PENDING, Tables.LANE_HOLDS)) {
      Row<Pointer> first = turn.draft.first(table.all());
      next = first == null ? next : Math.min(next, first.key().firstNumber());
    }
    for (Outage outage : Outages.all(turn)) {
      next = Math.min(next, Outages.dueMs(outage));
    }
    return next;
  }

  /**
   * From when routine ticks are needed. With no work, heartbeats keep the time until one is late.
   */
  static long routineFromMs(Turn turn) {
    return turn.draft.values(Tables.WORKERS.all()).stream()
        .mapToLong(worker -> turn.totals.getLive() > 0 ? 0 : Workers.lateAtMs(turn, worker))
        .min()
        .orElse(NEVER);
  }

  /** A timer that cannot be served fails its task, and is dropped in any case. */
  private static void fire(Turn turn, String kind, Row<Pointer> timer, Runnable work) {
    String id = timer.value().getId();
    Runnable drop = () -> turn.draft.delete(timer.key());
    Runnable fail =
        () -> {
          drop.run();
          Isolation.failTask(turn, id);
        };
    turn.isolate(kind, id, work, fail, drop);
  }

  private static List<Row<Pointer>> due(Turn turn, Table<Pointer> table, long nowMs, int limit) {
    return turn.draft.scan(table.all(), table.key(nowMs + 1), limit);
  }

  private static @Nullable Long alarmOf(Turn turn, TaskState task) {
    if (task.getPhase() == Phase.ENDED) {
      return null;
    }
    if (task.getPhase() == Phase.CLOSING || task.getEnding() != null) {
      return NEVER;
    }
    long sooner = requireNonNullElse(Waits.wakeTime(task), NEVER);
    if (task.getPhase() == Phase.QUEUED && !task.getWorkspace().isEmpty()) {
      sooner = turn.now() + (task.getMayMove() ? MOVE_ON_MS : LOST_WORKSPACE_MS);
    } else if (task.getPhase() == Phase.QUEUED && !turn.agent(task.getAgent()).getOffered()) {
      sooner = task.getSinceMs() + UNKNOWN_AGENT_MS;
    }
    return Math.min(sooner, task.getDeadlineMs());
  }

  private static void ring(Turn turn, TaskState task) {
    Writers.moveIfStranded(turn, task);
    Ending ending = overdue(turn, task);
    if (ending != null) {
      Endings.cancel(turn, task, ending);
    } else {
      Waits.wakeIfDue(turn, task);
      arm(turn, task);
    }
  }

  private static @Nullable Ending overdue(Turn turn, TaskState task) {
    if (turn.now() >= task.getDeadlineMs()) {
      String where =
          task.getPhase() == Phase.RUNNING
              ? "it was still running"
              : Explanations.message(turn, task);
      return new Ending(Reason.TIMED_OUT, "its deadline passed: " + where, false);
    }
    if (task.getPhase() != Phase.QUEUED || Gate.check(turn, task) != Blocker.NO_WORKER) {
      return null;
    }
    if (!task.getWorkspace().isEmpty() && !task.getMayMove()) {
      return new Ending(Reason.WORKSPACE_LOST, Explanations.message(turn, task), false);
    }
    boolean offered = turn.agent(task.getAgent()).getOffered();
    return offered
        ? null
        : new Ending(Reason.REFUSED, Explanations.unknownAgent(turn, task.getAgent()), false);
  }
}
