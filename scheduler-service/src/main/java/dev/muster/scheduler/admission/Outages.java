package dev.muster.scheduler.admission;

import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.AskProbe;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.ModelHealth;
import dev.muster.schemas.admission.ModelsPaused;
import dev.muster.schemas.admission.Outage;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.ReportModel;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.WorkerState;
import dev.muster.schemas.common.Backoff;
import java.time.Duration;
import java.util.List;

/**
 * Pauses the calls to a model that is down, and lets one probe through at a time. Workers are told
 * of each change, so that a call to a healthy model asks nothing.
 */
final class Outages {
  private static final Backoff BACKOFF =
      Backoff.exponential(Duration.ofSeconds(1), Duration.ofSeconds(30));
  private static final long LONGEST_PAUSE_MS = Duration.ofDays(1).toMillis();

  /** A task that was woken to probe may get no slot. After this, another is woken. */
  private static final long TIME_TO_ASK_MS = 10_000;

  /** After this, a probe that has not reported no longer holds up the next. */
  private static final long TIME_TO_PROBE_MS = 60_000;

  /** An outage that nobody has cared to probe for this long is no longer known to last. */
  private static final long FORGET_MS = Duration.ofMinutes(10).toMillis();

  private static final int LONGEST_TEXT = 700;

  private Outages() {}

  static List<Outage> all(CommandContext context) {
    return context.draft.values(Tables.OUTAGES.all());
  }

  static void report(CommandContext context, ReportModel report) {
    Workers.joined(context, report.getWorkerId());
    String model = report.getModel();
    if (report.getHealth() != ModelHealth.UNREACHABLE && !hasAnswered(context, model)) {
      context.draft.put(Tables.ANSWERED.key(model), Records.pointer(model));
    }
    Outage outage = context.draft.get(Tables.OUTAGES.key(model));
    if (report.getHealth() != ModelHealth.HEALTHY) {
      fail(context, outage == null ? begin(context, report) : outage, report);
    } else if (outage != null && !isBackingOff(outage)) {
      context.draft.delete(Tables.OUTAGES.key(model));
      announce(context);
      ModelWaits.recover(context, model);
    }
  }

  /** Until its probe, a success is that of a call from before the pause, and proves nothing. */
  private static boolean isBackingOff(Outage outage) {
    return outage.getHasAnswered() && !outage.getProbeOpen() && outage.getProbe() == null;
  }

  private static Outage begin(CommandContext context, ReportModel report) {
    return Outage.newBuilder()
        .setModel(report.getModel())
        .setName(Records.start(report.getName(), LONGEST_TEXT))
        .setCause("")
        .setSinceMs(context.now())
        .setNextProbeMs(context.now())
        .build();
  }

  private static void fail(CommandContext context, Outage outage, ReportModel report) {
    outage.setHasAnswered(hasAnswered(context, outage.getModel()));
    // Calls that were under way when the pause began fail too, and must not lengthen it.
    if (outage.getFailures() == 0 || report.getRef().equals(outage.getProbe())) {
      outage.setFailures(outage.getFailures() + 1);
      outage.setProbe(null);
      outage.setNextProbeMs(context.now() + BACKOFF.delay(outage.getFailures()).toMillis());
    }
    if (report.getRetryAfterMs() > 0) {
      long until = context.now() + Math.min(report.getRetryAfterMs(), LONGEST_PAUSE_MS);
      outage.setNextProbeMs(
          isBackingOff(outage) ? Math.max(outage.getNextProbeMs(), until) : until);
      outage.setProbeOpen(false);
      outage.setProbe(null);
    }
    outage.setCause(Records.start(report.getCause(), LONGEST_TEXT));

    save(context, outage);
  }

  static void askProbe(CommandContext context, AskProbe ask) {
    Attempts.current(context, ask.getWorkerId(), ask.getRef());
    Outage outage = context.draft.get(Tables.OUTAGES.key(ask.getModel()));
    if (outage == null) {
      return;
    }
    if (!outage.getProbeOpen()) {
      throw AdmissionRefusal.wrongState("no probe of model " + outage.getName() + " is due");
    }
    outage.setProbeOpen(false);
    outage.setProbe(ask.getRef());
    outage.setNextProbeMs(context.now() + TIME_TO_PROBE_MS);
    save(context, outage);
  }

  static void tick(CommandContext context) {
    for (Outage outage : all(context)) {
      AttemptRef probe = outage.getProbe();
      if (context.now() >= outage.getNextProbeMs()
          || (probe != null && !isRunning(context, probe))) {
        openProbe(context, outage);
      }
    }
    ModelWaits.tick(context);
  }

  /** Whoever asks first probes: a task that is woken for it, or one that runs on a fallback. */
  private static void openProbe(CommandContext context, Outage outage) {
    boolean woken = ModelWaits.wakeProbe(context, outage);
    if (woken || !outage.getProbeOpen()) {
      outage.setProbeOpen(true);
      outage.setProbe(null);
      outage.setNextProbeMs(context.now() + (woken ? TIME_TO_ASK_MS : 0));
      save(context, outage);
    } else if (context.now() >= dueMs(outage)) {
      context.draft.delete(Tables.OUTAGES.key(outage.getModel()));
      announce(context);
    }
  }

  /** When an outage needs a tick, even if no task is live. */
  static long dueMs(Outage outage) {
    return outage.getNextProbeMs() + (outage.getProbeOpen() ? FORGET_MS : 0);
  }

  static void tellNewcomer(CommandContext context, WorkerState worker) {
    if (!all(context).isEmpty()) {
      tell(context, worker);
    }
  }

  private static boolean hasAnswered(CommandContext context, String model) {
    return context.draft.get(Tables.ANSWERED.key(model)) != null;
  }

  private static boolean isRunning(CommandContext context, AttemptRef ref) {
    TaskState task = context.findTask(ref.getTaskId());
    return task != null && task.getPhase() == Phase.RUNNING && Records.refOf(task).equals(ref);
  }

  private static void save(CommandContext context, Outage outage) {
    context.draft.put(Tables.OUTAGES.key(outage.getModel()), outage);
    announce(context);
  }

  private static void announce(CommandContext context) {
    context.draft.values(Tables.WORKERS.all()).forEach(worker -> tell(context, worker));
  }

  private static void tell(CommandContext context, WorkerState worker) {
    context.emit(new ModelsPaused(all(context))).setTo(context.addressOf(worker));
  }
}
