package dev.muster.kit.streams;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Wakes a service's thread often while it has more to do than read, and then less and less. */
final class PollWait {
  /** A poll with this many records may have left more behind. */
  static final int MANY_RECORDS = 500;

  private static final Duration BRIEF = LazyCommit.BRIEF_PAUSE.plusMillis(5);
  private static final Duration IDLE_AFTER = Duration.ofSeconds(10);
  private static final Duration IDLE = Duration.ofSeconds(1);

  private final boolean mayIdle;
  private final Duration gather;
  private final BooleanSupplier busy;
  private @Nullable Long quietSinceNanos;
  private @Nullable Long restEndNanos;

  PollWait(boolean mayIdle, Duration gather, BooleanSupplier busy) {
    this.mayIdle = mayIdle;
    this.gather = gather;
    this.busy = busy;
  }

  void recordsCame(long nowNanos, int count) {
    restEndNanos = count < MANY_RECORDS ? Long.valueOf(nowNanos + gather.toNanos()) : null;
  }

  /** How long records gather before a poll. A fetch costs about the same for one as for fifty. */
  Duration restAt(long nowNanos, Duration usual) {
    return restEndNanos == null || !usual.isPositive()
        ? Duration.ZERO
        : Duration.ofNanos(Math.max(0, restEndNanos - nowNanos));
  }

  /** How long a poll waits. */
  Duration at(long nowNanos, Duration usual) {
    if (!usual.isPositive()) {
      return usual;
    }
    if (busy.getAsBoolean()) {
      quietSinceNanos = nowNanos;
      return BRIEF;
    }
    if (quietSinceNanos == null) {
      quietSinceNanos = nowNanos;
    }
    return mayIdle && nowNanos - quietSinceNanos > IDLE_AFTER.toNanos() ? IDLE : usual;
  }
}
