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

  static RunState open(Turn turn, String runId) {
    RunState run = turn.draft.get(Tables.RUNS.key(runId));
    if (run == null) {
      run = new RunState();
      run.setRunId(runId);
      run.setCreatedMs(turn.now());
      run.setChangedMs(turn.now());
      run.setLines(List.of());
      turn.save(run);
      turn.draft.put(orderKey(run), Records.pointer(runId));
    }
    return run;
  }

  static RowKey<Pointer> orderKey(RunState run) {
    return Tables.RUN_ORDER.key(-run.getCreatedMs()).and(run.getRunId());
  }

  static void addMember(Turn turn, TaskState task) {
    countLive(turn, list(turn, task), 1);
  }

  /** Makes an ended task a member of another run. */
  static void move(Turn turn, TaskState task, String runId) {
    if (!task.getRunId().equals(runId)) {
      RunState before = turn.runOf(task);
      before.setTasks(before.getTasks() - 1);
      countEnded(before, task, -1);
      turn.save(before);
      task.setRunId(runId);
      RunState after = list(turn, task);
      countEnded(after, task, 1);
      turn.save(after);
      Submit stored = turn.requestOf(task);
      stored.setRequest(TaskRequest.newBuilder(stored.getRequest()).setRunId(runId).build());
      turn.draft.put(Tables.REQUESTS.key(task.getTaskId()), stored);
    }
    turn.save(task);
  }

  private static RunState list(Turn turn, TaskState task) {
    RunState run = open(turn, task.getRunId());
    run.setTasks(run.getTasks() + 1);
    turn.draft.put(
        Tables.MEMBERS.key(run.getRunId()).and(turn.nextTicket()),
        Records.pointer(task.getTaskId()));
    return run;
  }

  static void countLive(Turn turn, RunState run, int change) {
    turn.totals.setLive(turn.totals.getLive() + change);
    run.setLive(run.getLive() + change);
    touch(turn, run);
  }

  /** Saves a run, and starts its retention anew if nothing of it is live. */
  static void touch(Turn turn, RunState run) {
    run.setChangedMs(turn.now());
    run.setExpiresMs(
        run.getLive() > 0 ? null : Retention.keep(turn, Retention.Kind.RUN, run.getRunId()));
    turn.save(run);
  }

  static void countEnded(RunState run, TaskState task, int change) {
    switch (requireNonNull(task.getStatus())) {
      case SUCCEEDED -> run.setSucceeded(run.getSucceeded() + change);
      case PARTIAL -> run.setPartial(run.getPartial() + change);
      case FAILED, UNKNOWN -> run.setFailed(run.getFailed() + change);
    }
  }
}
