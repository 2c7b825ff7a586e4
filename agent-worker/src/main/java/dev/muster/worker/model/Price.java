package dev.muster.worker.model;

import static java.util.Objects.requireNonNullElse;

import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * US dollars per million tokens, which is also millionths of a dollar per token.
 *
 * @param cacheReadPerMtok by default the input price, so that a cap is never undercounted
 * @param cacheWritePerMtok by default 1.25 times the input price
 */
public record Price(
    Double inputPerMtok,
    Double outputPerMtok,
    @Nullable Double cacheReadPerMtok,
    @Nullable Double cacheWritePerMtok) {
  private static final double USUAL_CACHE_WRITE_FACTOR = 1.25;

  public Price {
    if (inputPerMtok == null || outputPerMtok == null) {
      throw new IllegalArgumentException("a price needs input_per_mtok and output_per_mtok");
    }
    if (Stream.of(inputPerMtok, outputPerMtok, cacheReadPerMtok, cacheWritePerMtok)
        .anyMatch(price -> price != null && !(price >= 0))) {
      throw new IllegalArgumentException("a price cannot be negative");
    }
  }

  public long costMicros(Tokens tokens) {
    long fresh = Math.max(0, tokens.input() - tokens.cacheRead() - tokens.cacheWrite());
    return (long)
        Math.ceil(
            fresh * inputPerMtok
                + tokens.cacheRead() * cacheRead()
                + tokens.cacheWrite() * cacheWrite()
                + tokens.output() * outputPerMtok);
  }

  /** The most that a call of this size can cost, whatever the cache does. */
  public long worstCaseMicros(long input, long output) {
    double dearest = Math.max(inputPerMtok, Math.max(cacheRead(), cacheWrite()));
    return (long) Math.ceil(input * dearest + output * outputPerMtok);
  }

  private double cacheRead() {
    return requireNonNullElse(cacheReadPerMtok, inputPerMtok);
  }

  private double cacheWrite() {
    return requireNonNullElse(cacheWritePerMtok, inputPerMtok * USUAL_CACHE_WRITE_FACTOR);
  }
}
