package dev.muster.schemas.common;

import java.time.Duration;
import java.util.SplittableRandom;

/** How long to wait before a retry. Jitter comes from a seed, so that a replay waits the same. */
public record Backoff(Duration base, Duration max, boolean doubling) {

  public static Backoff exponential(Duration base, Duration max) {
    return new Backoff(base, max, true);
  }

  public static Backoff linear(Duration base, Duration max) {
    return new Backoff(base, max, false);
  }

  /** The wait before retry number {@code retry}, counted from 1. */
  public Duration delay(int retry) {
    int step = Math.max(1, retry);
    double factor = doubling ? Math.scalb(1.0, Math.min(step - 1, Long.SIZE)) : step;
    return Duration.ofMillis((long) Math.min(base.toMillis() * factor, (double) max.toMillis()));
  }

  /** Between half of {@link #delay(int)} and all of it, so that retries do not arrive together. */
  public Duration delay(int retry, long seed) {
    long full = delay(retry).toMillis();
    return Duration.ofMillis(full - new SplittableRandom(seed * 31 + retry).nextLong(full / 2 + 1));
  }
}
