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

  static void move(CommandContext context, TaskState task, Phase phase) {
    leave(context, task);
    enter(context, task, phase);
    Timers.arm(context, task);
  }

  static void run(CommandContext context, TaskState task, WorkerState worker) {
    leave(context, task);
    task.setWorkerId(worker.getWorkerId());
    context.draft.put(holdKey(task), Records.pointer(task.getTaskId()));
    countSlot(context, task, 1);
    enter(context, task, Phase.RUNNING);
    Timers.arm(context, task);
  }

  static void park(CommandContext context, TaskState task, Wait wait) {
    leave(context, task);
    task.setWaitsFor(wait);
    if (wait.getQuestion() != null) {
      context.draft.put(Tables.QUESTIONS.key(task.getTaskId()), Records.pointer(task.getTaskId()));
    }
    if (!wait.getModels().isEmpty()) {
      task.setTicket(context.nextTicket());
      ModelWaits.add(context, task);
    }
    enter(context, task, Phase.WAITING);
    Timers.arm(context, task);
  }

  private static void enter(CommandContext context, TaskState task, Phase phase) {
    task.setPhase(phase);
    task.setSinceMs(context.now());
    if (phase == Phase.QUEUED) {
      task.setTicket(context.nextTicket());
      TaskQueues.add(context, task);
    } else if (phase == Phase.HELD && !KeyQueues.isWaiting(context, task)) {
      task.setTicket(context.nextTicket());
      context.draft.put(heldKey(task), Records.pointer(task.getTaskId()));
    } else if (phase == Phase.ENDED) {
      Writers.release(context, task);
    }
    context.save(task);
  }

  private static void leave(CommandContext context, TaskState task) {
    switch (task.getPhase()) {
      case QUEUED -> {
        TaskQueues.remove(context, task);
        task.setWaitsUnder(null);
      }
      case HELD -> {
        if (task.getParentId() != null) {
          context.draft.delete(heldKey(task));
        }
      }
      case WAITING -> {
        if (requireNonNull(task.getWaitsFor()).getQuestion() != null) {
          context.draft.delete(Tables.QUESTIONS.key(task.getTaskId()));
        }
        ModelWaits.remove(context, task);
        task.setWaitsFor(null);
      }
      case RUNNING -> {
        context.draft.delete(holdKey(task));
        countSlot(context, task, -1);
        task.setWorkerId(null);
        TaskQueues.offer(context, context.runOf(task));
      }
      case UNKNOWN, CLOSING, ENDED -> {}
    }
  }

  private static void countSlot(CommandContext context, TaskState task, int change) {
    context.totals.setRunning(context.totals.getRunning() + change);
    RunState run = context.runOf(task);
    run.setRunning(run.getRunning() + change);
    context.save(run);
    AgentState agent = context.agent(task.getAgent());
    agent.setRunning(agent.getRunning() + change);
    context.save(agent);
    WorkerState worker = context.workerOf(task);
    worker.setRunning(worker.getRunning() + change);
    context.save(worker);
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
