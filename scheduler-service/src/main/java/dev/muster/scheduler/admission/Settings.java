package dev.muster.scheduler.admission;

import static dev.muster.schemas.common.Limits.LEAST_RETENTION;

import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Configure;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.admission.Rate;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.wire.AvroBinary;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Replaces the installation's limits. A lower limit stops nothing that already runs. */
final class Settings {
  private Settings() {}

  static String configure(CommandContext context, Configure configure) {
    Limits limits = configure.getLimits();
    AdmissionRefusal.checkSize("the limits", AvroBinary.sizeOf(limits), 64 * 1024);
    check(limits);
    // Leaving a line out must not delete what cannot be brought back.
    long keptMs = FinishedWork.retentionMs(context);
    Long usualMs = context.totals.getRetentionMs();
    if (limits.getRetentionMs() == null && usualMs != null && keptMs > usualMs) {
      limits = Limits.newBuilder(limits).setRetentionMs(keptMs).build();
    }
    context.draft.put(Tables.LIMITS.all(), limits);
    context.emit(Configure.newBuilder(configure).setLimits(limits).build());
    // Only a run that holds a slot can have been at its limit.
    for (TaskState task : Workers.running(context)) {
      TaskQueues.offer(context, context.runOf(task));
    }
    Lanes.serveAll(context);
    return "limits applied";
  }

  private static void check(Limits limits) {
    atLeast(1, "limits.slots", limits.getSlots());
    atLeast(1, "limits.per_run", limits.getPerRun());
    atLeast(0, "limits.depth", limits.getDepth());
    atLeast(0, "limits.descendants", limits.getDescendants());
    atLeast(1, "limits.queue", limits.getQueue());
    atLeast(1, "limits.attempts", limits.getAttempts());
    Long retentionMs = limits.getRetentionMs();
    if (retentionMs != null
        && (retentionMs < LEAST_RETENTION.toMillis() || retentionMs > Long.MAX_VALUE / 2)) {
      throw AdmissionRefusal.invalid(
          "retention_ms is " + retentionMs + "; it must be a span of a minute or more");
    }
    withinSlots("limits.per_run", limits.getPerRun(), limits);
    new TreeMap<>(limits.getPerAgent())
        .forEach(
            (agent, most) -> {
              atLeast(1, "limits.per_agent." + agent, most);
              withinSlots("limits.per_agent." + agent, most, limits);
            });
    new TreeMap<>(limits.getLanes())
        .forEach(
            (name, lane) -> {
              atLeast(1, "lanes." + name + ".concurrency", lane.getConcurrency());
              positive("lanes." + name + ".rate", lane.getRate());
              positive("lanes." + name + ".tokens", lane.getTokens());
              positive("lanes." + name + ".cost_micros", lane.getCostMicros());
            });
  }

  private static void atLeast(int least, String name, @Nullable Integer value) {
    if (value != null && value < least) {
      throw AdmissionRefusal.invalid(name + " is " + value + "; it must be at least " + least);
    }
  }

  private static void withinSlots(String name, @Nullable Integer value, Limits limits) {
    if (value != null && value > limits.getSlots()) {
      throw AdmissionRefusal.invalid(
          name
              + " is "
              + value
              + ", which cannot take effect while limits.slots is "
              + limits.getSlots());
    }
  }

  private static void positive(String name, @Nullable Rate rate) {
    if (rate != null && (rate.getCount() < 1 || rate.getPerMs() < 1)) {
      throw AdmissionRefusal.invalid(name + " must allow at least 1 in a span of time");
    }
  }
}
