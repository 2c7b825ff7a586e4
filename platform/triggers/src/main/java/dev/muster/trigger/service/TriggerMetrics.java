package dev.muster.trigger.service;

import dev.muster.kit.metrics.Metrics;
import dev.muster.schemas.trigger.TriggerStatus;
import io.micronaut.context.annotation.Requires;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Each instance gives the figures of all triggers, so take their maximum and not their sum. */
@Singleton
@Requires(property = TriggerWiring.ROLE, value = "true")
final class TriggerMetrics implements Metrics.Source {
  /** When Kafka is down, a scrape must still give the process's other figures. */
  private static final int PATIENCE_SECONDS = 2;

  private final TriggerService service;
  private final TriggerStatuses statuses;

  TriggerMetrics(TriggerService service, TriggerStatuses statuses) {
    this.service = service;
    this.statuses = statuses;
  }

  @Override
  public void measure(Metrics metrics) {
    CompletableFuture.supplyAsync(
            () -> statuses.read(service.triggers()), Thread::startVirtualThread)
        .orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS)
        .exceptionally(outage -> List.of())
        .join()
        .forEach(status -> measure(metrics, status));
  }

  private static void measure(Metrics metrics, TriggerStatus status) {
    String[] trigger = {"trigger", status.getName()};
    Long lag = status.getLag();
    if (lag != null) {
      metrics.gauge("trigger.lag", "Offsets or calls that it has yet to read", lag, trigger);
    }
    metrics.gauge(
        "trigger.pending", "Tasks without a delivered result", status.getPending(), trigger);
    metrics.gauge(
        "trigger.backlog", "Results that wait for the sink", status.getBacklog(), trigger);
    metrics.gauge("trigger.paused", "1 if it is paused", status.getPaused() ? 1 : 0, trigger);
    metrics.counter(
        "trigger.tasks", "Tasks that it has started", (double) status.getAccepted(), trigger);
    metrics.counter(
        "trigger.failed", "Its tasks that have failed", (double) status.getFailed(), trigger);
  }
}
