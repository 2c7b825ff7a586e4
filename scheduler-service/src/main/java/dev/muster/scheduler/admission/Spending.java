package dev.muster.scheduler.admission;

import dev.muster.schemas.admission.Brood;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.task.Usage;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongBinaryOperator;

/** Arithmetic on usage. A usage is replaced, never changed, since events share it. */
final class Spending {
  private Spending() {}

  static Usage nothing() {
    return new Usage(0L, 0L, 0L, 0L, 0L, 0L, 0L, Map.of(), 0L, 0L);
  }

  /**
   * Takes a worker's word on a task's own usage. No figure falls, so neither a late message nor a
   * new attempt can reset a budget.
   */
  static void raise(CommandContext context, TaskState task, Usage reported) {
    Usage before = task.getUsage();
    Usage after = combine(before, reported, Math::max);
    Map<String, Long> perTool = new TreeMap<>(before.getPerTool());
    reported.getPerTool().forEach((tool, calls) -> perTool.merge(tool, calls, Math::max));
    after.setPerTool(perTool);
    after.setRetries(Math.max(before.getRetries(), reported.getRetries()));
    after.setRunningMs(Math.max(before.getRunningMs(), reported.getRunningMs()));
    context.totals.setTokens(context.totals.getTokens() + after.getTokens() - before.getTokens());
    context.totals.setCostMicros(
        context.totals.getCostMicros() + after.getCostMicros() - before.getCostMicros());
    task.setUsage(after);
    context.save(task);
  }

  static void countRetry(TaskState task) {
    Usage usage = Records.copy(task.getUsage(), new Usage());
    usage.setRetries(usage.getRetries() + 1);
    task.setUsage(usage);
  }

  /** Heartbeats have counted the time of calls that then turned out to meet an outage. */
  static void refundTime(TaskState task, long runningMs) {
    Usage usage = Records.copy(task.getUsage(), new Usage());
    usage.setRunningMs(runningMs);
    task.setUsage(usage);
  }

  static Usage withDescendants(TaskState task) {
    Brood brood = task.getBrood();
    return brood == null ? task.getUsage() : combine(task.getUsage(), brood.getUsage(), Long::sum);
  }

  /** Combines the figures that add up over a tree; the others are those of the first usage. */
  static Usage combine(Usage first, Usage second, LongBinaryOperator by) {
    return new Usage(
        by.applyAsLong(first.getTokens(), second.getTokens()),
        by.applyAsLong(first.getInputTokens(), second.getInputTokens()),
        by.applyAsLong(first.getOutputTokens(), second.getOutputTokens()),
        by.applyAsLong(first.getCachedTokens(), second.getCachedTokens()),
        by.applyAsLong(first.getCostMicros(), second.getCostMicros()),
        by.applyAsLong(first.getSteps(), second.getSteps()),
        by.applyAsLong(first.getToolCalls(), second.getToolCalls()),
        first.getPerTool(),
        first.getRetries(),
        first.getRunningMs());
  }
}
