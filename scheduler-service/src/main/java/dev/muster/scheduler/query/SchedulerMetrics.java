package dev.muster.scheduler.query;

import dev.muster.kit.metrics.Metrics;
import dev.muster.scheduler.admission.Queries;
import dev.muster.schemas.admission.AgentRow;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.LaneState;
import dev.muster.schemas.admission.Overview;
import dev.muster.schemas.admission.Totals;
import dev.muster.schemas.admission.WorkerRow;
import io.micronaut.context.annotation.Requires;
import jakarta.inject.Singleton;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** Only the active scheduler gives these, so a sum over instances counts nothing twice. */
@Singleton
@Requires(property = "muster.roles.scheduler", value = "true")
final class SchedulerMetrics implements Metrics.Source {
  private static final List<Blocker> QUEUE_REASONS =
      List.of(
          Blocker.NO_WORKER,
          Blocker.WORKERS_FULL,
          Blocker.SLOTS,
          Blocker.AGENT_LIMIT,
          Blocker.RUN_LIMIT);

  /** Requests can make up names, and each would add series. Available agents come first. */
  private static final int MOST_AGENTS = 500;

  private final SchedulerReads reads;

  SchedulerMetrics(SchedulerReads reads) {
    this.reads = reads;
  }

  @Override
  public void measure(Metrics metrics) {
    reads.readIfHere(Queries::overview).ifPresent(overview -> measure(overview, metrics));
  }

  private static void measure(Overview overview, Metrics metrics) {
    Totals totals = overview.getTotals();
    long parked = totals.getLive() - totals.getRunning() - totals.getQueued();
    metrics.gauge("slots", "Tasks that may run at once", overview.getLimits().getSlots());
    metrics.gauge("slots.used", "Tasks that hold a slot", totals.getRunning());
    metrics.gauge("tasks.waiting", "Unfinished tasks that need no slot now", (double) parked);
    metrics.gauge("workers", "Joined workers", overview.getWorkers().size());
    metrics.counter("reports", "Reports published", (double) totals.getReports());
    metrics.counter("tokens", "Model tokens that tasks have used", (double) totals.getTokens());
    metrics.counter("cost.usd", "What those tokens cost", totals.getCostMicros() / 1e6);
    overview.getAgents().stream()
        .sorted(Comparator.comparing(agent -> !agent.getState().getOffered()))
        .limit(MOST_AGENTS)
        .forEach(agent -> measureAgent(agent, overview.getWorkers(), metrics));
    for (LaneState lane : overview.getLanes()) {
      String[] label = {"lane", lane.getName()};
      metrics.gauge("lane.in.use", "Calls that hold a place", lane.getInUse(), label);
      metrics.gauge("lane.waiting", "Calls that need a place", (double) lane.getWaiting(), label);
      if (lane.getSpending() != null) {
        double spent = lane.getSpending().getSpentMicros() / 1e6;
        metrics.gauge("lane.spent.usd", "What counts against its cost cap", spent, label);
      }
    }
  }

  private static void measureAgent(AgentRow agent, List<WorkerRow> workers, Metrics metrics) {
    String name = agent.getState().getName();
    // When nothing holds the agent back, what is still queued waits for its run's limit.
    Blocker actual = agent.getBlocker() == Blocker.NONE ? Blocker.RUN_LIMIT : agent.getBlocker();
    for (Blocker reason : QUEUE_REASONS) {
      double depth = reason == actual ? (double) agent.getState().getQueued() : 0;
      String label = reason.name().toLowerCase(Locale.ROOT);
      metrics.gauge("queue.depth", "Tasks that need a slot", depth, "agent", name, "reason", label);
    }
    int capacity =
        workers.stream()
            .filter(worker -> !worker.getState().getDraining())
            .filter(w -> w.getOffer().getAgents().stream().anyMatch(a -> a.getName().equals(name)))
            .mapToInt(worker -> worker.getState().getCapacity())
            .sum();
    int running = agent.getState().getRunning();
    metrics.gauge("agent.running", "Tasks that hold a slot", running, "agent", name);
    metrics.gauge("agent.capacity", "Room on workers that offer it", capacity, "agent", name);
  }
}
