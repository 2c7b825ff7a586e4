package dev.muster.kit.streams;

import java.time.Duration;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.Punctuator;
import org.apache.kafka.streams.processor.api.ProcessingContext;

/**
 * One punctuation that can be moved. Streams commits after every punctuation, so a regular one
 * would keep an idle service writing transactions.
 */
final class Alarm {
  private static final long NEVER = Long.MAX_VALUE;

  /** Streams keeps a cancelled punctuation until its time, so none is far off. */
  private static final long LONGEST_MS = 60_000;

  private final ProcessingContext context;
  private final Punctuator action;
  private Cancellable pending = () -> {};
  private long wantedMs = NEVER;

  Alarm(ProcessingContext context, Punctuator action) {
    this.context = context;
    this.action = action;
  }

  /** Replaces the time at which the action runs once. It runs early if that is far off. */
  void set(long timeMs) {
    if (timeMs == wantedMs) {
      return;
    }
    pending.cancel();
    wantedMs = timeMs;
    if (timeMs != NEVER) {
      long delayMs = Math.clamp(timeMs - context.currentSystemTimeMs(), 1, LONGEST_MS);
      pending =
          context.schedule(Duration.ofMillis(delayMs), PunctuationType.WALL_CLOCK_TIME, this::ring);
    }
  }

  private void ring(long nowMs) {
    set(NEVER);
    action.punctuate(nowMs);
  }
}
