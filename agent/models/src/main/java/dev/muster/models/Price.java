package dev.muster.models;

import static java.util.Objects.requireNonNullElse;

import dev.muster.api.TokenUsage;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * US dollars per million tokens, which is also millionths of a dollar per token.
 *
 * @param cacheReadPerMtok by default the input price, so that a cap is never undercounted
 * @param cacheWritePerMtok by default 1.25 times the input price
 * @param longContext the dearer rate of calls with much input, if there is one
 */
public record Price(
    Double inputPerMtok,
    Double outputPerMtok,
    @Nullable Double cacheReadPerMtok,
    @Nullable Double cacheWritePerMtok,
    @Nullable LongContext longContext) {
  private static final double USUAL_CACHE_WRITE_FACTOR = 1.25;

  /** A call with more input than {@code aboveTokens} is billed at these multiples, all of it. */
  public record LongContext(Long aboveTokens, Double inputFactor, Double outputFactor) {
    static final LongContext OPENAI = new LongContext(272_000L, 2.0, 1.5);
    private static final LongContext NONE = new LongContext(0L, 1.0, 1.0);

    public LongContext {
      if (aboveTokens == null || inputFactor == null || outputFactor == null) {
        throw new IllegalArgumentException("give above_tokens, input_factor and output_factor");
      }
      if (aboveTokens < 0 || !(inputFactor >= 1 && outputFactor >= 1)) {
        throw new IllegalArgumentException("above_tokens is at least 0, and a factor at least 1");
      }
    }
  }

  public Price {
    if (inputPerMtok == null || outputPerMtok == null) {
      throw new IllegalArgumentException("a price needs input_per_mtok and output_per_mtok");
    }
    if (Stream.of(inputPerMtok, outputPerMtok, cacheReadPerMtok, cacheWritePerMtok)
        .anyMatch(price -> price != null && !(price >= 0))) {
      throw new IllegalArgumentException("a price cannot be negative");
    }
  }

  /** This price, with that rate unless it has its own. */
  Price orLongContext(LongContext usual) {
    return new Price(
        inputPerMtok,
        outputPerMtok,
        cacheReadPerMtok,
        cacheWritePerMtok,
        requireNonNullElse(longContext, usual));
  }

  public long costMicros(TokenUsage tokens) {
    long fresh = Math.max(0, tokens.input() - tokens.cacheRead() - tokens.cacheWrite());
    double input =
        fresh * inputPerMtok
            + tokens.cacheRead() * cacheRead()
            + tokens.cacheWrite() * cacheWrite();
    return micros(tokens.input(), input, tokens.output());
  }

  /** The most that a call of this size can cost, whatever the cache does. */
  public long worstCaseMicros(long input, long output) {
    double dearest = Math.max(inputPerMtok, Math.max(cacheRead(), cacheWrite()));
    return micros(input, input * dearest, output);
  }

  private long micros(long input, double inputMicros, long output) {
    LongContext rate =
        longContext != null && input > longContext.aboveTokens() ? longContext : LongContext.NONE;
    return (long)
        Math.ceil(inputMicros * rate.inputFactor() + output * outputPerMtok * rate.outputFactor());
  }

  private double cacheRead() {
    return requireNonNullElse(cacheReadPerMtok, inputPerMtok);
  }

  private double cacheWrite() {
    return requireNonNullElse(cacheWritePerMtok, inputPerMtok * USUAL_CACHE_WRITE_FACTOR);
  }
}
