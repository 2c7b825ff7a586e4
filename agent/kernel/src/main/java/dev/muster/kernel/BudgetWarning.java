package dev.muster.kernel;

import dev.muster.api.Meter;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.task.Usage;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Says when a budget is nearly spent, while the model can still choose what to do with the rest.
 */
final class BudgetWarning {
  private static final int FEW = 2;

  private BudgetWarning() {}

  /**
   * What to tell the model after a call, or null while there is enough.
   *
   * @param left what remains while the call's worst case is still reserved
   * @param toolCalls how many calls its reply makes
   */
  static @Nullable String after(Allowance left, Meter reserved, Usage used, int toolCalls) {
    long replies =
        LongStream.of(
                calls(left.getSteps(), 0, 1),
                calls(left.getTokens(), reserved.tokens() - used.getTokens(), used.getTokens()),
                calls(
                    left.getCostMicros(),
                    reserved.costMicros() - used.getCostMicros(),
                    used.getCostMicros()))
            .min()
            .orElseThrow();
    // One of them is kept for the wrap-up.
    if (replies <= FEW + 1) {
      return PromptTexts.get("few_replies_left");
    }
    long tools = Math.max(0, calls(left.getToolCalls(), -toolCalls, 1));
    return tools > FEW ? null : PromptTexts.get("few_calls_left", tools);
  }

  private static long calls(@Nullable Long left, long refund, long each) {
    return left == null || each == 0 ? Long.MAX_VALUE : (left + refund) / each;
  }
}
