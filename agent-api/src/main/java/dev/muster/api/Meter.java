package dev.muster.api;

import dev.muster.schemas.admission.Spend;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What a metered step needs. Each try is reserved on its own; the step counts once.
 *
 * @param tokens the most tokens that one try can use
 * @param costMicros the most that one try can cost, in millionths of a US dollar
 * @param holdBack what must still be left afterwards, such as enough to wrap up
 * @param lane the lane that the call goes through, if any
 * @param timeout the longest that one try can hold its lane; the body enforces it
 */
public record Meter(
    long tokens, long costMicros, Spend holdBack, @Nullable String lane, Duration timeout) {
  public Meter {
    if (tokens < 0 || costMicros < 0) {
      throw new IllegalArgumentException("A worst case cannot be negative");
    }
  }

  /** Holds nothing back and uses no lane. */
  public static Meter of(long tokens, long costMicros) {
    return new Meter(tokens, costMicros, Spend.newBuilder().build(), null, Duration.ZERO);
  }
}
