package dev.muster.runtime.attempt;

import dev.muster.runtime.step.Control;
import dev.muster.schemas.admission.EndAttempt;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;

/** Enforces the timeouts of all attempts, on a thread that never waits for Kafka. */
public final class TimeoutEnforcer implements AutoCloseable {
  private static final long TICK_MILLIS = 50;

  private final Set<Control> watched = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService clock =
      new ScheduledThreadPoolExecutor(
          1,
          Thread.ofPlatform().daemon().name("muster-timeouts").factory(),
          new ThreadPoolExecutor.DiscardPolicy());
  private final AtomicBoolean checkIsDue = new AtomicBoolean();

  /** Starts the attempt, and watches it until it ends. */
  public CompletableFuture<EndAttempt.Builder> run(Attempt attempt) {
    return run(attempt.control(), attempt::start);
  }

  <T> CompletableFuture<T> run(Control control, Supplier<CompletableFuture<T>> start) {
    // An earlier attempt may have used the time up.
    control.checkTimeouts();
    watched.add(control);
    checkSoon();
    return start.get().whenComplete((result, error) -> watched.remove(control));
  }

  /** The clock stands still while there is nothing to watch. */
  private void checkSoon() {
    if (!watched.isEmpty() && checkIsDue.compareAndSet(false, true)) {
      var unused = clock.schedule(this::check, TICK_MILLIS, TimeUnit.MILLISECONDS);
    }
  }

  private void check() {
    checkIsDue.set(false);
    checkSoon();
    watched.forEach(Control::checkTimeouts);
  }

  @Override
  public void close() {
    clock.shutdownNow();
  }
}
