package dev.muster.system;

import java.time.Duration;
import java.util.concurrent.Callable;
import org.awaitility.Awaitility;

/** Waits for a condition, long enough for a busy machine. */
final class Patience {
  static final Duration LIMIT = Duration.ofMinutes(3);

  private Patience() {}

  static void until(String what, Callable<Boolean> condition) {
    Awaitility.await(what)
        .atMost(LIMIT)
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(100))
        .dontCatchUncaughtExceptions()
        .until(condition);
  }
}
