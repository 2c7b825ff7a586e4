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
  static void enter(CommandContext context, TaskState task) {
    Ending closed = closedBy(context, task);
    if (closed != null) {
      Endings.end(context, task, closed);
    } else if (KeyQueues.isWaiting(context, task)) {
      Phases.move(context, task, Phase.HELD);
    } else {
      queue(context, task);
    }
  }

  /**
   * Lets a task go on whose key has come free. One that a stop covers is left to that stop's sweep:
   * ending it here would free the key again, and so end a whole queue in one command.
   */
  static void pass(CommandContext context, TaskState task) {
    queue(context, task);
    Deadlines.renew(context, task);
    if (task.getBrood() != null) {
      Sweeps.start(context, Sweeps.Kind.REVIVE_CHILDREN, task.getTaskId());
    }
  }

  private static void queue(CommandContext context, TaskState task) {
    String parentId = task.getParentId();
    if (parentId != null && !ChildBudgets.isPlaced(task)) {
      Phases.move(context, task, Phase.HELD);
      Sweeps.start(context, Sweeps.Kind.RELEASE_CHILDREN, parentId);
    } else {
      Phases.move(context, task, Phase.QUEUED);
    }
  }

  /** What keeps a task from running. Starting a task and explaining one both ask this. */
  static Blocker check(CommandContext context, TaskState task) {
    if (task.getPhase() == Phase.ENDED) {
      return Blocker.ENDED;
    }
    if (task.getPhase() == Phase.CLOSING
        || task.getEnding() != null
        || closedBy(context, task) != null) {
      return Blocker.STOPPING;
    }
    return switch (task.getPhase()) {
      case WAITING -> Waits.blockerOf(context, task);
      case HELD ->
          KeyQueues.isWaiting(context, task) ? Blocker.KEY : ChildBudgets.blockerOf(context, task);
      case QUEUED -> {
        List<WorkerState> able = Workers.able(context, task.getAgent(), task.getWorkspace());
        List<WorkerState> open = Writers.open(context, task, able);
        Blocker blocker =
            open.isEmpty() && !able.isEmpty()
                ? Blocker.WORKSPACE
                : checkAmong(context, task.getAgent(), open);
        yield blocker == Blocker.NONE && isFull(context, context.runOf(task))
            ? Blocker.RUN_LIMIT
            : blocker;
      }
      default -> Blocker.NONE;
    };
  }

  /** What keeps any task of an agent from starting. */
  static Blocker checkAgent(CommandContext context, String agent, String workspace) {
    return checkAmong(context, agent, Workers.able(context, agent, workspace));
  }

  private static Blocker checkAmong(CommandContext context, String agent, List<WorkerState> able) {
    if (able.isEmpty()) {
      return Blocker.NO_WORKER;
    }
    if (context.totals.getRunning() >= context.limits().getSlots()) {
      return Blocker.SLOTS;
    }
    if (isFull(context, context.agent(agent))) {
      return Blocker.AGENT_LIMIT;
    }
    return Workers.leastBusy(able) == null ? Blocker.WORKERS_FULL : Blocker.NONE;
  }

  /** The stop, or the end of an ancestor, that covers a task. It holds before any sweep arrives. */
  static @Nullable Ending closedBy(CommandContext context, TaskState task) {
    Ending erased = Erasures.closedBy(context, task);
    if (erased != null) {
      return erased;
    }
    if (context.runOf(task).getStopped()) {
      return new Ending(
          Reason.STOPPED,
          "its run " + task.getRunId() + " was stopped",
          task.getParentId() != null);
    }
    for (TaskState above = context.parentOf(task); above != null; above = context.parentOf(above)) {
      Ending ending = above.getEnding();
      if (ending != null || Records.isOver(above)) {
        String how =
            ending != null && ending.getReason() == Reason.STOPPED ? " was stopped" : " ended";
        return new Ending(Reason.STOPPED, "its ancestor " + above.getTaskId() + how, true);
      }
    }
    return null;
  }

  static boolean isFull(CommandContext context, RunState run) {
    Integer most = context.limits().getPerRun();
    return most != null && run.getRunning() >= most;
  }

  static @Nullable Integer limitOf(CommandContext context, String agent) {
    Map<String, Integer> limits = context.limits().getPerAgent();
    return limits.getOrDefault(agent, limits.get("default"));
  }

  /** Starts tasks while there is room. Returns false if the command's effort ran out first. */
  static boolean fill(CommandContext context) {
    for (TaskState task = next(context); task != null; task = next(context)) {
      if (context.isTired()) {
        return false;
      }
      context.spend();
      TaskState first = task;
      context.isolate(
          "the queued task",
          first.getTaskId(),
          () -> serve(context, first),
          () -> Isolation.failTask(context, first.getTaskId()),
          () -> TaskQueues.remove(context, first),
          () -> TaskQueues.withdraw(context, context.runOf(first)));
    }
    return true;
  }

  private static void serve(CommandContext context, TaskState task) {
    Blocker blocker = check(context, task);
    switch (blocker) {
      case NONE -> start(context, task);
      // A worker has room for the task, or it would not be next, so that one's workspace is held.
      case WORKSPACE, WORKERS_FULL -> Writers.setAside(context, task);
      case RUN_LIMIT -> TaskQueues.withdraw(context, context.runOf(task));
      case STOPPING -> Endings.cancel(context, task, requireNonNull(closedBy(context, task)));
      default ->
          throw new IllegalStateException(task.getTaskId() + " is next, yet blocked by " + blocker);
    }
  }

  /** Moves a parent's next child on to the queue. Returns false if there is none that can move. */
  static boolean releaseChild(CommandContext context, String parentId) {
    Row<Pointer> first = context.draft.first(Tables.HELD.key(parentId));
    if (first == null) {
      return false;
    }
    TaskState child = context.task(first.value().getId());
    TaskState parent = context.task(parentId);
    context.spend();
    Blocker blocker = check(context, child);
    if (blocker == Blocker.NONE) {
      ChildBudgets.place(context, parent, child);
      Phases.move(context, child, Phase.QUEUED);
      return true;
    }
    if (blocker == Blocker.PARENT_BUDGET && ChildBudgets.broodOf(parent).getUnderWay() == 0) {
      // No sibling holds a share that could come back.
      Endings.cancel(
          context,
          child,
          new Ending(Reason.BUDGET_EXHAUSTED, ChildBudgets.shortfall(parent, child), false));
      return true;
    }
    return false;
  }

  private static boolean isFull(CommandContext context, AgentState agent) {
    Integer most = limitOf(context, agent.getName());
    return most != null && agent.getRunning() >= most;
  }

  private static @Nullable TaskState next(CommandContext context) {
    if (context.totals.getQueued() == 0
        || context.totals.getRunning() >= context.limits().getSlots()) {
      return null;
    }
    List<TaskState> heads = new ArrayList<>();
    Set<List<String>> asked = new HashSet<>();
    for (WorkerState worker : context.draft.values(Tables.WORKERS.all())) {
      if (Workers.hasRoom(worker)) {
        addHeads(context, context.offerOf(worker), asked, heads);
      }
    }
    return heads.isEmpty() ? null : Collections.min(heads, TaskQueues.order(context));
  }

  private static void addHeads(
      CommandContext context, Join offer, Set<List<String>> asked, List<TaskState> heads) {
    for (AgentOffer offered : offer.getAgents()) {
      AgentState agent = context.agent(offered.getName());
      if (agent.getQueued() == 0 || isFull(context, agent)) {
        continue;
      }
      for (String workspace : placesServed(context, agent, offer.getWorkspace())) {
        TaskState head =
            asked.add(List.of(agent.getName(), workspace))
                ? TaskQueues.head(context, agent.getName(), workspace)
                : null;
        if (head != null) {
          heads.add(head);
        }
      }
    }
  }

  private static List<String> placesServed(
      CommandContext context, AgentState agent, String workspace) {
    List<String> places = new ArrayList<>(List.of("", workspace));
    if (agent.getQueuedWriters() > 0) {
      for (String lead : Writers.leadsAdmitted(context, workspace)) {
        places.add(TaskQueues.under("", lead));
        places.add(TaskQueues.under(workspace, lead));
      }
    }
    return places;
  }

  private static void start(CommandContext context, TaskState task) {
    List<WorkerState> able = Workers.able(context, task.getAgent(), task.getWorkspace());
    WorkerState worker = requireNonNull(Workers.leastBusy(Writers.open(context, task, able)));
    boolean writes = Writers.needsWorkspace(context, task, context.offerOf(worker));
    Submit submit = context.requestOf(task);
    if (task.getAttempt() == 0 || RowTasks.isNewTry(task)) {
      String refusal =
          Allowances.settle(task, submit.getRequest().getBudget(), context.offerOf(worker));
      if (refusal != null) {
        Endings.cancel(context, task, new Ending(Reason.REFUSED, refusal, false));
        return;
      }
    }
    if (task.getAttempt() == 0) {
      task.setStartedMs(context.now());
    }
    task.setDispatchedMs(context.now());
    task.setAgentVersion(context.offerOf(worker).getVersions().get(task.getAgent()));
    task.setAttempt(task.getAttempt() + 1);
    Phases.run(context, task, worker);
    if (writes) {
      Writers.take(context, task, context.offerOf(worker).getWorkspace());
    }
    TaskQueues.sendBack(context, context.runOf(task));
    context.tell(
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
            Waits.arrivalsOf(context, task),
            submit.getTraceparent(),
            submit.getSalt()));
    task.setTicket(worker.getSequence());
  }
}
