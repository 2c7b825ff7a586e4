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
  static TaskState current(Turn turn, String workerId, AttemptRef ref) {
    Workers.joined(turn, workerId);
    TaskState task = turn.findTask(ref.getTaskId());
    if (task == null || !isCurrent(task, workerId, ref)) {
      throw new Refusal(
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
      Turn turn,
      TaskState task,
      @Nullable Usage usage,
      @Nullable Progress progress,
      boolean localEffects) {
    if (usage != null) {
      Spending.raise(turn, task, usage);
    }
    if (localEffects && (task.getWorkspace().isEmpty() || task.getMayMove())) {
      task.setMayMove(false);
      task.setWorkspace(turn.offerOf(turn.workerOf(task)).getWorkspace());
      turn.save(task);
    }
    if (progress == null) {
      return;
    }
    // Refusing the whole command for this would cost the worker its lease.
    if (AvroBinary.sizeOf(progress) > LARGEST_PROGRESS_BYTES) {
      turn.emit(
          task,
          new Moved(
              Phase.RUNNING, "progress over " + LARGEST_PROGRESS_BYTES + " bytes was not saved"));
      return;
    }
    turn.draft.put(Tables.PROGRESS.key(task.getTaskId()), progress);
    task.setHasProgress(true);
    turn.save(task);
    turn.emit(task, brief(progress));
  }

  static Progressed brief(Progress progress) {
    return new Progressed(
        Records.start(progress.getSummary(), 200), progress.getDone(), progress.getTotal());
  }

  static void end(Turn turn, EndAttempt end) {
    TaskState task = current(turn, end.getWorkerId(), end.getRef());
    if (!task.getInputHash().equals(end.getInputHash())) {
      throw new Refusal(
          RefusalCode.CONFLICT,
          "the result is for other content than task " + task.getTaskId() + " has");
    }
    note(turn, task, end.getUsage(), end.getProgress(), end.getLocalEffects());
    Messages.noteRead(turn, task, end.getMessagesRead());
    task.setNoEffects(task.getNoEffects() && end.getNoEffects());
    Permits.attemptEnded(turn, task, end.getOutcome());
    Ending ending = task.getEnding();
    switch (end.getOutcome()) {
      case Report report -> report(turn, task, report);
      case Object other when ending != null -> Endings.end(turn, task, ending);
      case Failure failure -> fail(turn, task, failure);
      case Wait wait -> {
        task.setUsageInDoubt(false);
        if (!wait.getModels().isEmpty()) {
          Spending.refundTime(task, end.getUsage().getRunningMs());
        }
        Waits.park(turn, task, wait);
      }
      default -> {
        turn.emit(task, new Moved(Phase.QUEUED, "its worker handed it back"));
        Gate.enter(turn, task);
      }
    }
    ModelWaits.topUp(turn);
  }

  /**
   * The attempt is gone, or can no longer be trusted to stop. It may still write, so it is fenced.
   */
  static void lose(Turn turn, TaskState task, String detail) {
    task.setFencedAttempt(task.getAttempt());
    task.setUsageInDoubt(true);
    task.setNoEffects(false);
    task.setLosses(task.getLosses() + 1);
    turn.emit(
        task,
        new Fenced(
            Records.refOf(task), requireNonNull(turn.requestOf(task).getRequest().getLedger())));
    Permits.attemptEnded(turn, task, null);
    Ending ending = task.getEnding();
    if (ending != null) {
      Endings.end(turn, task, ending);
    } else if (Permits.barsRerun(turn, task)) {
      String why =
          detail + ", and its command may have had an external effect, so it is not run again";
      Endings.end(turn, task, new Ending(Reason.OUTCOME_UNKNOWN, why, false));
    } else if (task.getLosses() >= turn.limits().getAttempts()) {
      String why =
          detail
              + "; attempts lost: "
              + task.getLosses()
              + ", the most that limits.attempts allows";
      Endings.end(turn, task, new Ending(Reason.WORKER_LOST, why, false));
    } else {
      backOff(turn, task, task.getLosses(), 0, detail);
    }
  }

  /** An agent's own report stands even if a kill is on its way: the work was done. */
  private static void report(Turn turn, TaskState task, Report given) {
    String fault = Reports.faultOf(given);
    if (fault != null) {
      Endings.end(turn, task, new Ending(Reason.ERROR, fault, false));
      return;
    }
    Report report = Records.copy(given, new Report());
    if (report.getStatus() == Status.SUCCEEDED && report.getSynthesized()) {
      report.setStatus(Status.PARTIAL);
    }
    task.setEnding(null);
    task.setUsageInDoubt(false);
    Endings.conclude(turn, task, report);
  }

  private static void fail(Turn turn, TaskState task, Failure failure) {
    TaskError error = failure.getError();
    boolean timedOut = failure.getReason() == Reason.TIMED_OUT;
    long mostMs = timedOut ? Allowances.mostRunningMs(turn, task) : Long.MAX_VALUE;
    boolean passing =
        timedOut
            ? task.getRetrySpanMs() != null && task.getUsage().getRunningMs() < mostMs
            : error != null && error.getKind() == ErrorClass.TRANSIENT;
    if (passing && hasRetries(turn, task) && !Permits.barsRerun(turn, task)) {
      Spending.countRetry(task);
      task.setFailures(task.getFailures() + 1);
      if (timedOut) {
        Allowances.renewTime(task, mostMs);
      }
      backOff(turn, task, task.getFailures(), failure.getRetryAfterMs(), failure.getDetail());
      return;
    }
    // A synthesized report must not say that the agent reported.
    boolean vague = failure.getReason() == Reason.UNKNOWN || failure.getReason() == Reason.REPORTED;
    Ending ending =
        new Ending(vague ? Reason.ERROR : failure.getReason(), failure.getDetail(), false);
    Endings.conclude(turn, task, Reports.synthesize(turn, task, ending, error));
  }

  private static boolean hasRetries(Turn turn, TaskState task) {
    Long most = task.getAllowance().getRetries();
    return most == null
        ? task.getFailures() + 1 < turn.limits().getAttempts()
        : task.getUsage().getRetries() < most;
  }

  private static void backOff(Turn turn, TaskState task, int retry, long leastMs, String detail) {
    long delay =
        Math.max(
            leastMs,
            BACKOFF.delay(retry, task.getIncarnation() + task.getTaskId().hashCode()).toMillis());
    Phases.park(turn, task, Wait.newBuilder().setSleepMs(delay).build());
    turn.emit(
        task,
        new Moved(
            Phase.WAITING,
            Records.start(detail, 500) + "; trying again in " + Records.span(delay)));
  }
}
