package dev.muster.worker.connection;

import dev.muster.schemas.common.Backoff;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;

/**
 * Paces the tries of one request to the stack. It runs out only while the scheduler answers, so an
 * outage of the broker or of the whole stack is waited out however long it lasts.
 */
final class RetryWindow {
  private static final Duration LIMIT = Duration.ofMinutes(2);
  private static final Backoff BACKOFF =
      Backoff.exponential(Duration.ofMillis(10), Duration.ofSeconds(2));

  private final BooleanSupplier hasLease;
  private final LongSupplier nanos;
  private long since;
  private int tries;

  RetryWindow(BooleanSupplier hasLease, LongSupplier nanos) {
    this.hasLease = hasLease;
    this.nanos = nanos;
    this.since = nanos.getAsLong();
  }

  /** Waits until the next try is due; false if there is to be none. */
  boolean awaitRetry() throws InterruptedException {
    Thread.sleep(BACKOFF.delay(++tries, since));
    if (!hasLease.getAsBoolean()) {
      since = nanos.getAsLong();
    }
    return nanos.getAsLong() - since < LIMIT.toNanos();
  }
}
