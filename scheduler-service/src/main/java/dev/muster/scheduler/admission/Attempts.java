package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Fenced;
import dev.muster.schemas.admission.Moved;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.admission.Progressed;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.common.Backoff;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.Usage;
import dev.muster.schemas.wire.AvroBinary;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What follows when an attempt ends, with its worker's word or without. */
final class Attempts {
  private static final int LARGEST_PROGRESS_BYTES = 64 * 1024;
  private static final Backoff BACKOFF =
      Backoff.exponential(Duration.ofSeconds(1), Duration.ofMinutes(1));

  private Attempts() {}

  /** The task of an attempt that is its current one, on this worker. */
  static TaskState current(CommandContext context, String workerId, AttemptRef ref) {
    Workers.joined(context, workerId);
    TaskState task = context.findTask(ref.getTaskId());
    if (task == null || !isCurrent(task, workerId, ref)) {
      throw new AdmissionRefusal(
          RefusalCode.STALE_ATTEMPT,
          "attempt " + ref.getAttempt() + " of " + ref.getTaskId() + " is over");
    }
    return task;
  }

  static boolean isCurrent(TaskState task, String workerId, AttemptRef ref) {
    return workerId.equals(task.getWorkerId())
        && task.getAttempt() == ref.getAttempt()
        && task.getIncarnation() == ref.getIncarnation();
  }

  /** Keeps what a running attempt says of itself. */
  static void note(
      CommandContext context,
      TaskState task,
      @Nullable Usage usage,
      @Nullable Progress progress,
      boolean localEffects) {
    if (usage != null) {
      Spending.raise(context, task, usage);
    }
    if (localEffects && (task.getWorkspace().isEmpty() || task.getMayMove())) {
      task.setMayMove(false);
      task.setWorkspace(context.offerOf(context.workerOf(task)).getWorkspace());
      context.save(task);
    }
    if (progress == null) {
      return;
    }
    // Refusing the whole command for this would cost the worker its lease.
    if (AvroBinary.sizeOf(progress) > LARGEST_PROGRESS_BYTES) {
      context.emit(
          task,
          new Moved(
              Phase.RUNNING, "progress over " + LARGEST_PROGRESS_BYTES + " bytes was not saved"));
      return;
    }
    context.draft.put(Tables.PROGRESS.key(task.getTaskId()), progress);
    task.setHasProgress(true);
    context.save(task);
    context.emit(task, brief(progress));
  }

  static Progressed brief(Progress progress) {
    return new Progressed(
        Records.start(progress.getSummary(), 200), progress.getDone(), progress.getTotal());
  }

  static void end(CommandContext context, EndAttempt end) {
    TaskState task = current(context, end.getWorkerId(), end.getRef());
    if (!task.getInputHash().equals(end.getInputHash())) {
      throw new AdmissionRefusal(
          RefusalCode.CONFLICT,
          "the result is for other content than task " + task.getTaskId() + " has");
    }
    note(context, task, end.getUsage(), end.getProgress(), end.getLocalEffects());
    Messages.noteRead(context, task, end.getMessagesRead());
    task.setNoEffects(task.getNoEffects() && end.getNoEffects());
    Permits.attemptEnded(context, task, end.getOutcome());
    Ending ending = task.getEnding();
    switch (end.getOutcome()) {
      case Report report -> report(context, task, report);
      case Object other when ending != null -> Endings.end(context, task, ending);
      case Failure failure -> fail(context, task, failure);
      case Wait wait -> {
        task.setUsageInDoubt(false);
        if (!wait.getModels().isEmpty()) {
          Spending.refundTime(task, end.getUsage().getRunningMs());
        }
        Waits.park(context, task, wait);
      }
      default -> {
        context.emit(task, new Moved(Phase.QUEUED, "its worker handed it back"));
        Gate.enter(context, task);
      }
    }
    ModelWaits.topUp(context);
  }

  /**
   * The attempt is gone, or can no longer be trusted to stop. It may still write, so it is fenced.
   */
  static void lose(CommandContext context, TaskState task, String detail) {
    task.setFencedAttempt(task.getAttempt());
    task.setUsageInDoubt(true);
    task.setNoEffects(false);
    task.setLosses(task.getLosses() + 1);
    context.emit(
        task,
        new Fenced(
            Records.refOf(task), requireNonNull(context.requestOf(task).getRequest().getLedger())));
    Permits.attemptEnded(context, task, null);
    Ending ending = task.getEnding();
    if (ending != null) {
      Endings.end(context, task, ending);
    } else if (Permits.barsRerun(context, task)) {
      String why =
          detail + ", and its command may have had an external effect, so it is not run again";
      Endings.end(context, task, new Ending(Reason.OUTCOME_UNKNOWN, why, false));
    } else if (task.getLosses() >= context.limits().getAttempts()) {
      String why =
          detail
              + "; attempts lost: "
              + task.getLosses()
              + ", the most that limits.attempts allows";
      Endings.end(context, task, new Ending(Reason.WORKER_LOST, why, false));
    } else {
      backOff(context, task, task.getLosses(), 0, detail);
    }
  }

  /** An agent's own report stands even if a kill is on its way: the work was done. */
  private static void report(CommandContext context, TaskState task, Report given) {
    String fault = Reports.faultOf(given);
    if (fault != null) {
      Endings.end(context, task, new Ending(Reason.ERROR, fault, false));
      return;
    }
    Report report = Records.copy(given, new Report());
    if (report.getStatus() == Status.SUCCEEDED && report.getSynthesized()) {
      report.setStatus(Status.PARTIAL);
    }
    task.setEnding(null);
    task.setUsageInDoubt(false);
    Endings.conclude(context, task, report);
  }

  private static void fail(CommandContext context, TaskState task, Failure failure) {
    TaskError error = failure.getError();
    boolean timedOut = failure.getReason() == Reason.TIMED_OUT;
    long mostMs = timedOut ? Allowances.mostRunningMs(context, task) : Long.MAX_VALUE;
    boolean passing =
        timedOut
            ? task.getRetrySpanMs() != null && task.getUsage().getRunningMs() < mostMs
            : error != null && error.getKind() == ErrorClass.TRANSIENT;
    if (passing && hasRetries(context, task) && !Permits.barsRerun(context, task)) {
      Spending.countRetry(task);
      task.setFailures(task.getFailures() + 1);
      if (timedOut) {
        Allowances.renewTime(task, mostMs);
      }
      backOff(context, task, task.getFailures(), failure.getRetryAfterMs(), failure.getDetail());
      return;
    }
    // A synthesized report must not say that the agent reported.
    boolean vague = failure.getReason() == Reason.UNKNOWN || failure.getReason() == Reason.REPORTED;
    Ending ending =
        new Ending(vague ? Reason.ERROR : failure.getReason(), failure.getDetail(), false);
    Endings.conclude(context, task, Reports.synthesize(context, task, ending, error));
  }

  private static boolean hasRetries(CommandContext context, TaskState task) {
    Long most = task.getAllowance().getRetries();
    return most == null
        ? task.getFailures() + 1 < context.limits().getAttempts()
        : task.getUsage().getRetries() < most;
  }

  private static void backOff(
      CommandContext context, TaskState task, int retry, long leastMs, String detail) {
    long delay =
        Math.max(
            leastMs,
            BACKOFF.delay(retry, task.getIncarnation() + task.getTaskId().hashCode()).toMillis());
    Phases.park(context, task, Wait.newBuilder().setSleepMs(delay).build());
    context.emit(
        task,
        new Moved(
            Phase.WAITING,
            Records.start(detail, 500) + "; trying again in " + Records.span(delay)));
  }
}
