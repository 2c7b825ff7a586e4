package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.AgentState;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.admission.WorkerState;

/** Moves a task between phases, and keeps every index and count in step with where it stands. */
final class Phases {
  private Phases() {}

  static void move(Turn turn, TaskState task, Phase phase) {
    leave(turn, task);
    enter(turn, task, phase);
    Timers.arm(turn, task);
  }

  static void run(Turn turn, TaskState task, WorkerState worker) {
    leave(turn, task);
    task.setWorkerId(worker.getWorkerId());
    turn.draft.put(holdKey(task), Records.pointer(task.getTaskId()));
    countSlot(turn, task, 1);
    enter(turn, task, Phase.RUNNING);
    Timers.arm(turn, task);
  }

  static void park(Turn turn, TaskState task, Wait wait) {
    leave(turn, task);
    task.setWaitsFor(wait);
    if (wait.getQuestion() != null) {
      turn.draft.put(Tables.QUESTIONS.key(task.getTaskId()), Records.pointer(task.getTaskId()));
    }
    if (!wait.getModels().isEmpty()) {
      task.setTicket(turn.nextTicket());
      ModelWaits.add(turn, task);
    }
    enter(turn, task, Phase.WAITING);
    Timers.arm(turn, task);
  }

  private static void enter(Turn turn, TaskState task, Phase phase) {
    task.setPhase(phase);
    task.setSinceMs(turn.now());
    if (phase == Phase.QUEUED) {
      task.setTicket(turn.nextTicket());
      Lines.add(turn, task);
    } else if (phase == Phase.HELD) {
      task.setTicket(turn.nextTicket());
      turn.draft.put(heldKey(task), Records.pointer(task.getTaskId()));
    } else if (phase == Phase.ENDED) {
      Writers.release(turn, task);
    }
    turn.save(task);
  }

  private static void leave(Turn turn, TaskState task) {
    switch (task.getPhase()) {
      case QUEUED -> {
        Lines.remove(turn, task);
        task.setWaitsUnder(null);
      }
      case HELD -> turn.draft.delete(heldKey(task));
      case WAITING -> {
        if (requireNonNull(task.getWaitsFor()).getQuestion() != null) {
          turn.draft.delete(Tables.QUESTIONS.key(task.getTaskId()));
        }
        ModelWaits.remove(turn, task);
        task.setWaitsFor(null);
      }
      case RUNNING -> {
        turn.draft.delete(holdKey(task));
        countSlot(turn, task, -1);
        task.setWorkerId(null);
        Lines.offer(turn, turn.runOf(task));
      }
      case UNKNOWN, CLOSING, ENDED -> {}
    }
  }

  private static void countSlot(Turn turn, TaskState task, int change) {
    turn.totals.setRunning(turn.totals.getRunning() + change);
    RunState run = turn.runOf(task);
    run.setRunning(run.getRunning() + change);
    turn.save(run);
    AgentState agent = turn.agent(task.getAgent());
    agent.setRunning(agent.getRunning() + change);
    turn.save(agent);
    WorkerState worker = turn.workerOf(task);
    worker.setRunning(worker.getRunning() + change);
    turn.save(worker);
  }

  private static RowKey<Pointer> holdKey(TaskState task) {
    return Tables.HOLDS.key(requireNonNull(task.getWorkerId())).and(task.getTaskId());
  }

  private static RowKey<Pointer> heldKey(TaskState task) {
    return Tables.HELD
        .key(requireNonNull(task.getParentId()))
        .and(-(long) task.getPriority())
        .and(task.getTicket());
  }
}
