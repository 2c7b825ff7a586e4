package dev.muster.runtime.step;

import dev.muster.schemas.admission.Spend;
import dev.muster.schemas.task.Usage;
import java.util.HashMap;
import java.util.Map;

/** Arithmetic on what tasks spend. */
final class Usages {
  private Usages() {}

  static Usage zero() {
    return of(0, 0, 0, 0);
  }

  static Usage of(long tokens, long costMicros, long steps, long toolCalls) {
    return new Usage(tokens, 0L, 0L, 0L, costMicros, steps, toolCalls, new HashMap<>(), 0L, 0L);
  }

  static Usage plus(Usage a, Usage b) {
    Map<String, Long> perTool = new HashMap<>(a.getPerTool());
    b.getPerTool().forEach((tool, calls) -> perTool.merge(tool, calls, Long::sum));
    return new Usage(
        a.getTokens() + b.getTokens(),
        a.getInputTokens() + b.getInputTokens(),
        a.getOutputTokens() + b.getOutputTokens(),
        a.getCachedTokens() + b.getCachedTokens(),
        a.getCostMicros() + b.getCostMicros(),
        a.getSteps() + b.getSteps(),
        a.getToolCalls() + b.getToolCalls(),
        perTool,
        a.getRetries() + b.getRetries(),
        a.getRunningMs());
  }

  /** Only the tokens, cost and retries, and none of them below zero. */
  static Usage priced(Usage told) {
    Usage usage = zero();
    usage.setInputTokens(Math.max(0, told.getInputTokens()));
    usage.setOutputTokens(Math.max(0, told.getOutputTokens()));
    usage.setCachedTokens(Math.max(0, told.getCachedTokens()));
    usage.setTokens(Math.max(told.getTokens(), usage.getInputTokens() + usage.getOutputTokens()));
    usage.setCostMicros(Math.max(0, told.getCostMicros()));
    usage.setRetries(Math.max(0, told.getRetries()));
    return usage;
  }

  static Spend noSpend() {
    return new Spend(0L, 0L, 0L, 0L);
  }

  static Spend plus(Spend a, Spend b) {
    return new Spend(
        a.getTokens() + b.getTokens(),
        a.getCostMicros() + b.getCostMicros(),
        a.getSteps() + b.getSteps(),
        a.getToolCalls() + b.getToolCalls());
  }
}
