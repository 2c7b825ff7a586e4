package dev.muster.expressions;

import java.time.Duration;

/**
 * Counts the work of one evaluation, in units of about one character read or written. Counting
 * gives the same verdict on every machine. The clock only catches what the count misjudges.
 */
public final class CostLimit {
  private static final Duration MOST_TIME = Duration.ofSeconds(10);
  private static final long UNITS_BETWEEN_CLOCK_READS = 1_000;

  /** An error, since evaluators take an exception for a result and carry on. */
  public static final class Exceeded extends Error {
    private static final long serialVersionUID = 1L;

    public Exceeded(String why) {
      super(why, null, false, false);
    }
  }

  private final long startNanos = System.nanoTime();
  private long left;
  private long clockReadAt;

  public CostLimit(long units) {
    this.left = units;
    this.clockReadAt = units;
  }

  public void charge(long units) {
    left -= units;
    if (left < 0) {
      throw new Exceeded("it takes more work than the limit allows");
    }
    if (clockReadAt - left >= UNITS_BETWEEN_CLOCK_READS) {
      clockReadAt = left;
      if (System.nanoTime() - startNanos > MOST_TIME.toNanos()) {
        throw new Exceeded("it takes more than " + MOST_TIME.toSeconds() + " s");
      }
    }
  }
}
