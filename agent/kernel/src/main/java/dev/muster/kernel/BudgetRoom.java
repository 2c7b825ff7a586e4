package dev.muster.kernel;

import dev.muster.schemas.admission.Spend;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/** What is left of a budget, and how large a model call it has room for. */
record BudgetRoom(@Nullable Long tokens, @Nullable Long costMicros) {
  /** A reply that is cut shorter than this is of no use. */
  private static final int LEAST_OUTPUT = 200;

  /**
   * The longest reply that fits. If none does, the shortest, so that the runtime names the budget.
   */
  int output(Setup.ModelLimits model, int most, long input, Spend holdBack) {
    long found = largest(most, output -> fits(model, input, output, holdBack));
    return (int) Math.max(found, Math.min(LEAST_OUTPUT, most));
  }

  long input(Setup.ModelLimits model, int output, Spend holdBack) {
    return largest(model.inputTokens(), input -> fits(model, input, output, holdBack));
  }

  private boolean fits(Setup.ModelLimits model, long input, long output, Spend holdBack) {
    return (tokens == null || input + output + holdBack.getTokens() <= tokens)
        && (costMicros == null
            || model.worstCaseMicros(input, output) + holdBack.getCostMicros() <= costMicros);
  }

  static long largest(long most, LongPredicate fits) {
    long found = 0;
    for (long stride = Long.highestOneBit(most); stride > 0; stride /= 2) {
      if (found + stride <= most && fits.test(found + stride)) {
        found += stride;
      }
    }
    return found;
  }
}
