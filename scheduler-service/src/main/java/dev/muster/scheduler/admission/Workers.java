package dev.muster.scheduler.admission;

import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Address;
import dev.muster.schemas.admission.AgentOffer;
import dev.muster.schemas.admission.AgentState;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Evicted;
import dev.muster.schemas.admission.Heartbeat;
import dev.muster.schemas.admission.Holding;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.admission.Joined;
import dev.muster.schemas.admission.Kill;
import dev.muster.schemas.admission.Leave;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.Pong;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.WorkerState;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.RefusalCode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Which workers are joined, what they can run, and whether their leases hold. */
final class Workers {
  static final long LEASE_MS = 10_000;

  /** Workers beat every two seconds. */
  private static final long LATE_MS = 2_500;

  /** The worker kills at the hard timeout; the scheduler steps in this much later. */
  private static final long BACKSTOP_MS = 5_000;

  private Workers() {}

  static void join(Turn turn, Join join) {
    String id = join.getWorkerId();
    if (turn.draft.get(Tables.GONE.key(id)) != null) {
      throw unknown(id);
    }
    if (join.getCapacity() < 1 || join.getPartition() < 0) {
      throw Refusal.invalid("a worker needs a capacity of at least 1, and a partition");
    }
    if (turn.draft.get(Tables.WORKERS.key(id)) != null) {
      return;
    }
    for (AgentOffer offer : join.getAgents()) {
      Allowances.of(offer.getBudget());
      AgentState agent = turn.agent(offer.getName());
      agent.setOffered(true);
      agent.setCap(join.getStrictCaps() ? offer.getBudget() : null);
      turn.save(agent);
    }
    turn.save(
        new WorkerState(
            id,
            join.getPartition(),
            join.getCapacity(),
            0,
            false,
            0L,
            turn.totals.getLeaseClock(),
            0L));
    turn.draft.put(Tables.OFFERS.key(id), join);
    turn.emit(new Joined(id));
    Outages.tellNewcomer(turn, joined(turn, id));
  }

  static void heartbeat(Turn turn, Heartbeat heartbeat) {
    WorkerState worker = joined(turn, heartbeat.getWorkerId());
    if (heartbeat.getBeat() <= worker.getBeat()) {
      return;
    }
    worker.setBeat(heartbeat.getBeat());
    worker.setSeenAt(turn.totals.getLeaseClock());
    worker.setDraining(heartbeat.getDraining());
    Set<String> held = new HashSet<>();
    for (Holding holding : heartbeat.getHoldings()) {
      TaskState task = turn.findTask(holding.getRef().getTaskId());
      if (task != null && Attempts.isCurrent(task, worker.getWorkerId(), holding.getRef())) {
        held.add(task.getTaskId());
        review(turn, task, holding);
      } else {
        turn.emit(new Kill(holding.getRef(), Reason.WORKER_LOST)).setTo(turn.addressOf(worker));
      }
    }
    for (TaskState task : tasksOf(turn, worker)) {
      // A later dispatch may still be on its way.
      if (!held.contains(task.getTaskId()) && task.getTicket() <= heartbeat.getPosition()) {
        Attempts.lose(turn, task, "worker " + worker.getWorkerId() + " no longer holds it");
      }
    }
    turn.emit(new Pong(heartbeat.getBeat())).setTo(turn.addressOf(worker));
  }

  static void leave(Turn turn, Leave leave) {
    WorkerState worker = turn.draft.get(Tables.WORKERS.key(leave.getWorkerId()));
    if (worker != null) {
      evict(turn, worker, "left");
    }
  }

  static void expireLeases(Turn turn) {
    for (WorkerState worker : turn.draft.values(Tables.WORKERS.all())) {
      if (turn.totals.getLeaseClock() - worker.getSeenAt() > LEASE_MS) {
        String what = "sent no heartbeat for " + Records.span(LEASE_MS);
        turn.isolate("the lease of worker", worker.getWorkerId(), () -> evict(turn, worker, what));
      }
    }
  }

  /** When the worker's next heartbeat will be overdue. */
  static long lateAtMs(Turn turn, WorkerState worker) {
    return turn.now() - (turn.totals.getLeaseClock() - worker.getSeenAt()) + LATE_MS;
  }

  static WorkerState joined(Turn turn, String id) {
    WorkerState worker = turn.draft.get(Tables.WORKERS.key(id));
    if (worker == null) {
      throw unknown(id);
    }
    return worker;
  }

  /** Where to answer a worker, also one that is no longer joined or was not let in. */
  static @Nullable Address addressOf(Turn turn, String id, Object command) {
    WorkerState worker = turn.draft.get(Tables.WORKERS.key(id));
    if (worker != null) {
      return turn.addressOf(worker);
    }
    if (command instanceof Join join) {
      return join.getPartition() < 0 ? null : new Address(id, join.getPartition(), 0L);
    }
    WorkerState gone = turn.draft.get(Tables.GONE.key(id));
    return gone == null ? null : new Address(id, gone.getPartition(), 0L);
  }

  /** The workers that could run such a task, if they had room. */
  static List<WorkerState> able(Turn turn, String agent, String workspace) {
    List<WorkerState> able = new ArrayList<>();
    for (WorkerState worker : turn.draft.values(Tables.WORKERS.all())) {
      Join offer = turn.offerOf(worker);
      if (!worker.getDraining()
          && offerOf(offer, agent) != null
          && (workspace.isEmpty() || workspace.equals(offer.getWorkspace()))) {
        able.add(worker);
      }
    }
    return able;
  }

  static @Nullable WorkerState leastBusy(List<WorkerState> workers) {
    return workers.stream()
        .filter(Workers::hasRoom)
        .min(
            Comparator.comparingDouble(
                worker -> (double) worker.getRunning() / worker.getCapacity()))
        .orElse(null);
  }

  static boolean hasRoom(WorkerState worker) {
    return !worker.getDraining() && worker.getRunning() < worker.getCapacity();
  }

  static @Nullable AgentOffer offerOf(Join join, String agent) {
    for (AgentOffer offer : join.getAgents()) {
      if (offer.getName().equals(agent)) {
        return offer;
      }
    }
    return null;
  }

  /** Every task that holds a slot. */
  static List<TaskState> running(Turn turn) {
    return tasksAt(turn, Tables.HOLDS.all());
  }

  private static List<TaskState> tasksOf(Turn turn, WorkerState worker) {
    return tasksAt(turn, Tables.HOLDS.key(worker.getWorkerId()));
  }

  private static List<TaskState> tasksAt(Turn turn, RowKey<Pointer> holds) {
    // A query reads beside the writer, so a task may be gone since its hold was read.
    return turn.draft.values(holds).stream()
        .map(hold -> turn.findTask(hold.getId()))
        .filter(Objects::nonNull)
        .toList();
  }

  private static void review(Turn turn, TaskState task, Holding holding) {
    Attempts.note(turn, task, holding.getUsage(), holding.getProgress(), holding.getLocalEffects());
    Ending ending = task.getEnding();
    Long hard = task.getAllowance().getHardMs();
    if (ending != null) {
      turn.tell(task, new Kill(holding.getRef(), ending.getReason()));
    } else if (hard != null && task.getUsage().getRunningMs() > hard + BACKSTOP_MS) {
      Endings.cancel(
          turn,
          task,
          new Ending(
              Reason.TIMED_OUT, "it ran past its hard timeout of " + Records.span(hard), false));
    }
  }

  private static void evict(Turn turn, WorkerState worker, String what) {
    String id = worker.getWorkerId();
    String detail = "worker " + id + " " + what;
    turn.emit(new Evicted(id, detail)).setTo(turn.addressOf(worker));
    for (TaskState task : tasksOf(turn, worker)) {
      turn.isolate(
          "the lost task",
          task.getTaskId(),
          () -> Attempts.lose(turn, task, detail),
          () -> Endings.end(turn, task, Isolation.ENDING));
    }
    turn.draft.delete(Tables.WORKERS.key(id));
    turn.draft.delete(Tables.OFFERS.key(id));
    turn.draft.put(Tables.GONE.key(id), worker);
    Retention.keep(turn, Retention.Kind.WORKER, id);
  }

  private static Refusal unknown(String id) {
    return new Refusal(
        RefusalCode.UNKNOWN_WORKER, "worker " + id + " is not joined; join under a new id");
  }
}
