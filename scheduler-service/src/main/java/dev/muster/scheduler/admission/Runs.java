package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.task.TaskRequest;
import java.util.List;

/** Keeps each run's members and counts. */
final class Runs {
  private Runs() {}

  static RunState open(CommandContext context, String runId) {
    RunState run = context.draft.get(Tables.RUNS.key(runId));
    if (run == null) {
      run = new RunState();
      run.setRunId(runId);
      run.setCreatedMs(context.now());
      run.setChangedMs(context.now());
      run.setLines(List.of());
      context.save(run);
      context.draft.put(orderKey(run), Records.pointer(runId));
    }
    return run;
  }

  static RowKey<Pointer> orderKey(RunState run) {
    return Tables.RUN_ORDER.key(-run.getCreatedMs()).and(run.getRunId());
  }

  static void addMember(CommandContext context, TaskState task) {
    countLive(context, list(context, task), 1);
  }

  /** Makes an ended task a member of another run. */
  static void move(CommandContext context, TaskState task, String runId) {
    if (!task.getRunId().equals(runId)) {
      RunState before = context.runOf(task);
      before.setTasks(before.getTasks() - 1);
      countEnded(before, task, -1);
      context.save(before);
      task.setRunId(runId);
      RunState after = list(context, task);
      countEnded(after, task, 1);
      context.save(after);
      Submit stored = context.requestOf(task);
      stored.setRequest(TaskRequest.newBuilder(stored.getRequest()).setRunId(runId).build());
      context.draft.put(Tables.REQUESTS.key(task.getTaskId()), stored);
    }
    context.save(task);
  }

  private static RunState list(CommandContext context, TaskState task) {
    RunState run = open(context, task.getRunId());
    run.setTasks(run.getTasks() + 1);
    context.draft.put(
        Tables.MEMBERS.key(run.getRunId()).and(context.nextTicket()),
        Records.pointer(task.getTaskId()));
    return run;
  }

  static void countLive(CommandContext context, RunState run, int change) {
    context.totals.setLive(context.totals.getLive() + change);
    run.setLive(run.getLive() + change);
    touch(context, run);
    if (change < 0 && run.getLive() > 0 && FinishedWork.hasRetention(context)) {
      // Or a run that never falls idle would keep every task.
      FinishedWork.add(context, Retention.Kind.RUN, run.getRunId(), context.now());
    }
  }

  /** Saves a run, and starts its retention anew if nothing of it is live. */
  static void touch(CommandContext context, RunState run) {
    run.setChangedMs(context.now());
    run.setExpiresMs(
        run.getLive() > 0
            ? null
            : Retention.keepFinished(context, Retention.Kind.RUN, run.getRunId()));
    context.save(run);
  }

  static void countEnded(RunState run, TaskState task, int change) {
    switch (requireNonNull(task.getStatus())) {
      case SUCCEEDED -> run.setSucceeded(run.getSucceeded() + change);
      case PARTIAL -> run.setPartial(run.getPartial() + change);
      case FAILED, UNKNOWN -> run.setFailed(run.getFailed() + change);
    }
  }
}
