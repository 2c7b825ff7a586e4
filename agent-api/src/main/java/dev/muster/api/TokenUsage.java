package dev.muster.api;

/** The tokens of one call. Cache reads and writes are part of {@code input}. */
public record TokenUsage(long input, long output, long cacheRead, long cacheWrite) {
  public long total() {
    return input + output;
  }
}
