package dev.muster.index.store;

/** From {@code sinceMs} up to, but without, {@code untilMs}. */
public record TimeSpan(long sinceMs, long untilMs) {
  public static final TimeSpan ALWAYS = new TimeSpan(Long.MIN_VALUE, Long.MAX_VALUE);

  boolean contains(long timeMs) {
    return sinceMs <= timeMs && timeMs < untilMs;
  }
}
