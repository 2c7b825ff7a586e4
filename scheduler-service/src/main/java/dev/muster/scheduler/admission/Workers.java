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

  static void join(CommandContext context, Join join) {
    String id = join.getWorkerId();
    if (context.draft.get(Tables.GONE.key(id)) != null) {
      throw unknown(id);
    }
    if (join.getCapacity() < 1 || join.getPartition() < 0) {
      throw AdmissionRefusal.invalid("a worker needs a capacity of at least 1, and a partition");
    }
    WorkerState known = context.draft.get(Tables.WORKERS.key(id));
    if (known != null && join.getRevision() <= context.offerOf(known).getRevision()) {
      return;
    }
    for (AgentOffer offer : join.getAgents()) {
      Allowances.of(offer.getBudget());
      AgentState agent = context.agent(offer.getName());
      agent.setOffered(true);
      agent.setCap(join.getStrictCaps() ? offer.getBudget() : null);
      context.save(agent);
    }
    context.draft.put(Tables.OFFERS.key(id), join);
    if (known != null) {
      known.setCapacity(join.getCapacity());
      context.save(known);
      return;
    }
    context.save(
        new WorkerState(
            id,
            join.getPartition(),
            join.getCapacity(),
            0,
            false,
            0L,
            context.totals.getLeaseClock(),
            0L));
    context.emit(new Joined(id));
    Outages.tellNewcomer(context, joined(context, id));
  }

  static void heartbeat(CommandContext context, Heartbeat heartbeat) {
    WorkerState worker = joined(context, heartbeat.getWorkerId());
    if (heartbeat.getBeat() <= worker.getBeat()) {
      return;
    }
    worker.setBeat(heartbeat.getBeat());
    worker.setSeenAt(context.totals.getLeaseClock());
    worker.setDraining(heartbeat.getDraining());
    Set<String> held = new HashSet<>();
    for (Holding holding : heartbeat.getHoldings()) {
      TaskState task = context.findTask(holding.getRef().getTaskId());
      if (task != null && Attempts.isCurrent(task, worker.getWorkerId(), holding.getRef())) {
        held.add(task.getTaskId());
        review(context, task, holding);
      } else {
        context
            .emit(new Kill(holding.getRef(), Reason.WORKER_LOST))
            .setTo(context.addressOf(worker));
      }
    }
    for (TaskState task : tasksOf(context, worker)) {
      // A later dispatch may still be on its way.
      if (!held.contains(task.getTaskId()) && task.getTicket() <= heartbeat.getPosition()) {
        Attempts.lose(context, task, "worker " + worker.getWorkerId() + " no longer holds it");
      }
    }
    context.emit(new Pong(heartbeat.getBeat())).setTo(context.addressOf(worker));
  }

  static void leave(CommandContext context, Leave leave) {
    WorkerState worker = context.draft.get(Tables.WORKERS.key(leave.getWorkerId()));
    if (worker != null) {
      evict(context, worker, "left");
    }
  }

  static void expireLeases(CommandContext context) {
    for (WorkerState worker : context.draft.values(Tables.WORKERS.all())) {
      if (context.totals.getLeaseClock() - worker.getSeenAt() > LEASE_MS) {
        String what = "sent no heartbeat for " + Records.span(LEASE_MS);
        context.isolate(
            "the lease of worker", worker.getWorkerId(), () -> evict(context, worker, what));
      }
    }
  }

  /** When the worker's next heartbeat will be overdue. */
  static long lateAtMs(CommandContext context, WorkerState worker) {
    return context.now() - (context.totals.getLeaseClock() - worker.getSeenAt()) + LATE_MS;
  }

  static WorkerState joined(CommandContext context, String id) {
    WorkerState worker = context.draft.get(Tables.WORKERS.key(id));
    if (worker == null) {
      throw unknown(id);
    }
    return worker;
  }

  /** Where to answer a worker, also one that is no longer joined or was not let in. */
  static @Nullable Address addressOf(CommandContext context, String id, Object command) {
    WorkerState worker = context.draft.get(Tables.WORKERS.key(id));
    if (worker != null) {
      return context.addressOf(worker);
    }
    if (command instanceof Join join) {
      return join.getPartition() < 0 ? null : new Address(id, join.getPartition(), 0L);
    }
    WorkerState gone = context.draft.get(Tables.GONE.key(id));
    return gone == null ? null : new Address(id, gone.getPartition(), 0L);
  }

  /** The workers that could run such a task, if they had room. */
  static List<WorkerState> able(CommandContext context, String agent, String workspace) {
    List<WorkerState> able = new ArrayList<>();
    for (WorkerState worker : context.draft.values(Tables.WORKERS.all())) {
      Join offer = context.offerOf(worker);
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
  static List<TaskState> running(CommandContext context) {
    return tasksAt(context, Tables.HOLDS.all());
  }

  private static List<TaskState> tasksOf(CommandContext context, WorkerState worker) {
    return tasksAt(context, Tables.HOLDS.key(worker.getWorkerId()));
  }

  private static List<TaskState> tasksAt(CommandContext context, RowKey<Pointer> holds) {
    // A query reads beside the writer, so a task may be gone since its hold was read.
    return context.draft.values(holds).stream()
        .map(hold -> context.findTask(hold.getId()))
        .filter(Objects::nonNull)
        .toList();
  }

  private static void review(CommandContext context, TaskState task, Holding holding) {
    Attempts.note(
        context, task, holding.getUsage(), holding.getProgress(), holding.getLocalEffects());
    Ending ending = task.getEnding();
    Long hard = task.getAllowance().getHardMs();
    if (ending != null) {
      context.tell(task, new Kill(holding.getRef(), ending.getReason()));
    } else if (hard != null && task.getUsage().getRunningMs() > hard + BACKSTOP_MS) {
      Endings.cancel(
          context,
          task,
          new Ending(
              Reason.TIMED_OUT, "it ran past its hard timeout of " + Records.span(hard), false));
    }
  }

  private static void evict(CommandContext context, WorkerState worker, String what) {
    String id = worker.getWorkerId();
    String detail = "worker " + id + " " + what;
    context.emit(new Evicted(id, detail)).setTo(context.addressOf(worker));
    for (TaskState task : tasksOf(context, worker)) {
      context.isolate(
          "the lost task",
          task.getTaskId(),
          () -> Attempts.lose(context, task, detail),
          () -> Endings.end(context, task, Isolation.ENDING));
    }
    Join offer = context.offerOf(worker);
    context.draft.delete(Tables.WORKERS.key(id));
    context.draft.delete(Tables.OFFERS.key(id));
    if (offer.getTemporary()) {
      offer.getAgents().forEach(agent -> forgetAgent(context, agent.getName()));
    }
    context.draft.put(Tables.GONE.key(id), worker);
    Retention.keep(context, Retention.Kind.WORKER, id);
  }

  /** A worker that lost touch may have joined again, under another id. */
  private static void forgetAgent(CommandContext context, String name) {
    if (context.draft.values(Tables.OFFERS.all()).stream()
        .allMatch(offer -> offerOf(offer, name) == null)) {
      AgentState agent = context.agent(name);
      agent.setOffered(false);
      context.save(agent);
    }
  }

  private static AdmissionRefusal unknown(String id) {
    return new AdmissionRefusal(
        RefusalCode.UNKNOWN_WORKER, "worker " + id + " is not joined; join under a new id");
  }
}
