package dev.muster.worker.attempt;

import dev.muster.schemas.admission.EndAttempt;
import dev.muster.worker.step.Control;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Enforces the timeouts of all attempts, on a thread that never waits for Kafka. */
public final class Watchdog implements AutoCloseable {
  private static final long TICK_MILLIS = 50;

  private final Set<Control> watched = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService clock =
      Executors.newSingleThreadScheduledExecutor(
          Thread.ofPlatform().daemon().name("muster-timeouts").factory());
  private final Future<?> ticking =
      clock.scheduleWithFixedDelay(
          () -> watched.forEach(Control::checkTimeouts),
          TICK_MILLIS,
          TICK_MILLIS,
          TimeUnit.MILLISECONDS);

  /** Starts the attempt, and watches it until it ends. */
  public CompletableFuture<EndAttempt.Builder> run(Attempt attempt) {
    return run(attempt.control(), attempt::start);
  }

  <T> CompletableFuture<T> run(Control control, Supplier<CompletableFuture<T>> start) {
    // An earlier attempt may have used the time up.
    control.checkTimeouts();
    watched.add(control);
    return start.get().whenComplete((result, error) -> watched.remove(control));
  }

  @Override
  public void close() {
    ticking.cancel(false);
    clock.shutdown();
  }
}
