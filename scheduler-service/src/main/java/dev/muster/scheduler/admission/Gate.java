package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.scheduler.admission.state.Row;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.AgentOffer;
import dev.muster.schemas.admission.AgentState;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.WorkerState;
import dev.muster.schemas.task.Reason;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The one way in which a task starts, be it a request, a child, a retry, a wake-up or a resume. */
final class Gate {
  private Gate() {}

  /** Puts a task in line. */
  static void enter(Turn turn, TaskState task) {
    Ending closed = closedBy(turn, task);
    String parentId = task.getParentId();
    if (closed != null) {
      Endings.end(turn, task, closed);
    } else if (parentId != null && !Shares.isPlaced(task)) {
      Phases.move(turn, task, Phase.HELD);
      Sweeps.start(turn, Sweeps.Kind.RELEASE_CHILDREN, parentId);
    } else {
      Phases.move(turn, task, Phase.QUEUED);
    }
  }

  /** What keeps a task from running. Starting a task and explaining one both ask this. */
  static Blocker check(Turn turn, TaskState task) {
    if (task.getPhase() == Phase.ENDED) {
      return Blocker.ENDED;
    }
    if (task.getPhase() == Phase.CLOSING
        || task.getEnding() != null
        || closedBy(turn, task) != null) {
      return Blocker.STOPPING;
    }
    return switch (task.getPhase()) {
      case WAITING -> Waits.blockerOf(turn, task);
      case HELD -> Shares.blockerOf(turn, task);
      case QUEUED -> {
        List<WorkerState> able = Workers.able(turn, task.getAgent(), task.getWorkspace());
        List<WorkerState> open = Writers.open(turn, task, able);
        Blocker blocker =
            open.isEmpty() && !able.isEmpty()
                ? Blocker.WORKSPACE
                : checkAmong(turn, task.getAgent(), open);
        yield blocker == Blocker.NONE && isFull(turn, turn.runOf(task))
            ? Blocker.RUN_LIMIT
            : blocker;
      }
      default -> Blocker.NONE;
    };
  }

  /** What keeps any task of an agent from starting. */
  static Blocker checkAgent(Turn turn, String agent, String workspace) {
    return checkAmong(turn, agent, Workers.able(turn, agent, workspace));
  }

  private static Blocker checkAmong(Turn turn, String agent, List<WorkerState> able) {
    if (able.isEmpty()) {
      return Blocker.NO_WORKER;
    }
    if (turn.totals.getRunning() >= turn.limits().getSlots()) {
      return Blocker.SLOTS;
    }
    if (isFull(turn, turn.agent(agent))) {
      return Blocker.AGENT_LIMIT;
    }
    return Workers.leastBusy(able) == null ? Blocker.WORKERS_FULL : Blocker.NONE;
  }

  /** The stop, or the end of an ancestor, that covers a task. It holds before any sweep arrives. */
  static @Nullable Ending closedBy(Turn turn, TaskState task) {
    if (turn.runOf(task).getStopped()) {
      return new Ending(
          Reason.STOPPED,
          "its run " + task.getRunId() + " was stopped",
          task.getParentId() != null);
    }
    for (TaskState above = turn.parentOf(task); above != null; above = turn.parentOf(above)) {
      Ending ending = above.getEnding();
      if (ending != null || Records.isOver(above)) {
        String how =
            ending != null && ending.getReason() == Reason.STOPPED ? " was stopped" : " ended";
        return new Ending(Reason.STOPPED, "its ancestor " + above.getTaskId() + how, true);
      }
    }
    return null;
  }

  static boolean isFull(Turn turn, RunState run) {
    Integer most = turn.limits().getPerRun();
    return most != null && run.getRunning() >= most;
  }

  static @Nullable Integer limitOf(Turn turn, String agent) {
    Map<String, Integer> limits = turn.limits().getPerAgent();
    return limits.getOrDefault(agent, limits.get("default"));
  }

  /** Starts tasks while there is room. Returns false if the command's effort ran out first. */
  static boolean fill(Turn turn) {
    for (TaskState task = next(turn); task != null; task = next(turn)) {
      if (turn.isTired()) {
        return false;
      }
      turn.spend();
      TaskState first = task;
      turn.isolate(
          "the queued task",
          first.getTaskId(),
          () -> serve(turn, first),
          () -> Isolation.failTask(turn, first.getTaskId()),
          () -> Lines.remove(turn, first),
          () -> Lines.withdraw(turn, turn.runOf(first)));
    }
    return true;
  }

  private static void serve(Turn turn, TaskState task) {
    Blocker blocker = check(turn, task);
    switch (blocker) {
      case NONE -> start(turn, task);
      // A worker has room for the task, or it would not be next, so that one's workspace is held.
      case WORKSPACE, WORKERS_FULL -> Writers.setAside(turn, task);
      case RUN_LIMIT -> Lines.withdraw(turn, turn.runOf(task));
      case STOPPING -> Endings.cancel(turn, task, requireNonNull(closedBy(turn, task)));
      default ->
          throw new IllegalStateException(task.getTaskId() + " is next, yet blocked by " + blocker);
    }
  }

  /** Moves a parent's next child on to the queue. Returns false if there is none that can move. */
  static boolean releaseChild(Turn turn, String parentId) {
    Row<Pointer> first = turn.draft.first(Tables.HELD.key(parentId));
    if (first == null) {
      return false;
    }
    TaskState child = turn.task(first.value().getId());
    TaskState parent = turn.task(parentId);
    turn.spend();
    Blocker blocker = check(turn, child);
    if (blocker == Blocker.NONE) {
      Shares.place(turn, parent, child);
      Phases.move(turn, child, Phase.QUEUED);
      return true;
    }
    if (blocker == Blocker.PARENT_BUDGET && Shares.broodOf(parent).getUnderWay() == 0) {
      // No sibling holds a share that could come back.
      Endings.cancel(
          turn, child, new Ending(Reason.BUDGET_EXHAUSTED, Shares.shortfall(parent, child), false));
      return true;
    }
    return false;
  }

  private static boolean isFull(Turn turn, AgentState agent) {
    Integer most = limitOf(turn, agent.getName());
    return most != null && agent.getRunning() >= most;
  }

  private static @Nullable TaskState next(Turn turn) {
    if (turn.totals.getQueued() == 0 || turn.totals.getRunning() >= turn.limits().getSlots()) {
      return null;
    }
    List<TaskState> heads = new ArrayList<>();
    Set<List<String>> asked = new HashSet<>();
    for (WorkerState worker : turn.draft.values(Tables.WORKERS.all())) {
      if (Workers.hasRoom(worker)) {
        addHeads(turn, turn.offerOf(worker), asked, heads);
      }
    }
    return heads.isEmpty() ? null : Collections.min(heads, Lines.order(turn));
  }

  private static void addHeads(
      Turn turn, Join offer, Set<List<String>> asked, List<TaskState> heads) {
    for (AgentOffer offered : offer.getAgents()) {
      AgentState agent = turn.agent(offered.getName());
      if (agent.getQueued() == 0 || isFull(turn, agent)) {
        continue;
      }
      for (String workspace : placesServed(turn, agent, offer.getWorkspace())) {
        TaskState head =
            asked.add(List.of(agent.getName(), workspace))
                ? Lines.head(turn, agent.getName(), workspace)
                : null;
        if (head != null) {
          heads.add(head);
        }
      }
    }
  }

  private static List<String> placesServed(Turn turn, AgentState agent, String workspace) {
    List<String> places = new ArrayList<>(List.of("", workspace));
    if (agent.getQueuedWriters() > 0) {
      for (String lead : Writers.leadsAdmitted(turn, workspace)) {
        places.add(Lines.under("", lead));
        places.add(Lines.under(workspace, lead));
      }
    }
    return places;
  }

  private static void start(Turn turn, TaskState task) {
    List<WorkerState> able = Workers.able(turn, task.getAgent(), task.getWorkspace());
    WorkerState worker = requireNonNull(Workers.leastBusy(Writers.open(turn, task, able)));
    boolean writes = Writers.needsWorkspace(turn, task, turn.offerOf(worker));
    Submit submit = turn.requestOf(task);
    if (task.getAttempt() == 0 || RowTasks.isNewTry(task)) {
      String refusal =
          Allowances.settle(task, submit.getRequest().getBudget(), turn.offerOf(worker));
      if (refusal != null) {
        Endings.cancel(turn, task, new Ending(Reason.REFUSED, refusal, false));
        return;
      }
    }
    if (task.getAttempt() == 0) {
      task.setStartedMs(turn.now());
    }
    task.setDispatchedMs(turn.now());
    task.setAttempt(task.getAttempt() + 1);
    Phases.run(turn, task, worker);
    if (writes) {
      Writers.take(turn, task, turn.offerOf(worker).getWorkspace());
    }
    Lines.sendBack(turn, turn.runOf(task));
    turn.tell(
        task,
        new Dispatch(
            Records.refOf(task),
            task.getGeneration(),
            submit.getRequest(),
            task.getInputHash(),
            task.getParentId(),
            task.getDepth(),
            task.getAllowance(),
            task.getUsage(),
            task.getDeadlineMs(),
            task.getFencedAttempt(),
            Waits.arrivalsOf(turn, task),
            submit.getTraceparent(),
            submit.getSalt()));
    task.setTicket(worker.getSequence());
  }
}
