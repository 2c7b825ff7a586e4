package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.AgentState;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.admission.Why;
import dev.muster.schemas.admission.WorkerState;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Puts the gate's answer into words, and names who holds what a task needs. */
final class Explanations {
  private static final int MOST_HOLDERS = 20;
  private static final int MOST_LOOKED_AT = 2_000;

  private Explanations() {}

  static Why of(CommandContext context, TaskState task, boolean withHolders) {
    Blocker blocker = Gate.check(context, task);
    // A call's first seconds in a lane's line are spent in the task's slot.
    boolean inLine =
        blocker == Blocker.NONE
            && task.getPhase() == Phase.RUNNING
            && awaitedCall(context, task) != null;
    return inLine
        ? answer(context, task, Blocker.LANE, ofWait(context, task), withHolders)
        : answer(context, task, blocker, message(context, task), withHolders);
  }

  private static Why answer(
      CommandContext context,
      TaskState task,
      Blocker blocker,
      String message,
      boolean withHolders) {
    List<String> holders =
        withHolders
            ? holders(context, task, blocker).limit(MOST_HOLDERS).map(TaskState::getTaskId).toList()
            : List.of();
    return new Why(task.getTaskId(), task.getPhase(), blocker, message, holders);
  }

  static String message(CommandContext context, TaskState task) {
    Limits limits = context.limits();
    String agent = task.getAgent();
    return switch (Gate.check(context, task)) {
      case ENDED -> "it ended as " + task.getStatus() + " (" + task.getReason() + ")";
      case STOPPING -> stopping(context, task);
      case SLOTS -> "every slot is taken: limits.slots is " + limits.getSlots();
      case RUN_LIMIT ->
          "its run "
              + task.getRunId()
              + " is at its limit: limits.per_run is "
              + limits.getPerRun();
      case AGENT_LIMIT ->
          "agent "
              + agent
              + " is at its limit: limits.per_agent is "
              + Gate.limitOf(context, agent);
      case NO_WORKER -> noWorker(context, task);
      case WORKERS_FULL -> "every worker that offers agent " + agent + " is at its capacity";
      case WORKSPACE ->
          "tasks that write in one workspace take turns, and it waits for "
              + writersInTheWay(context, task)
              + " to end";
      case KEY -> KeyQueues.explain(context, task);
      case PARENT_CONCURRENCY ->
          "its parent "
              + task.getParentId()
              + " has as many children under way as its concurrency allows";
      case PARENT_BUDGET ->
          ChildBudgets.shortfall(requireNonNull(context.parentOf(task)), task)
              + " while its siblings hold theirs";
      case CHILDREN, APPROVAL, LANE, UNKNOWN_OUTCOME, INPUT, BACKOFF, MODEL ->
          ofWait(context, task);
      case NONE, UNKNOWN ->
          task.getPhase() == Phase.RUNNING
              ? "attempt " + task.getAttempt() + " is running on worker " + task.getWorkerId()
              : "it is in line behind earlier tasks";
    };
  }

  static String ofWait(CommandContext context, TaskState task) {
    Call call = awaitedCall(context, task);
    if (call != null) {
      String tool = call.getAsk().getTool();
      return switch (call.getState()) {
        case AWAITING_APPROVAL ->
            "it waits for approval " + requireNonNull(call.getApproval()).getId() + " of " + tool;
        case AWAITING_LANE -> Lanes.explain(context, call);
        default ->
            "the outcome of "
                + tool
                + " (call "
                + call.getAsk().getCallKey()
                + ") is unknown, and waits to be reconciled";
      };
    }
    Wait wait = requireNonNull(task.getWaitsFor());
    return switch (Waits.blockerOf(context, task)) {
      case MODEL -> ModelWaits.explain(context, task);
      case CHILDREN ->
          "it waits for its children; unfinished: " + ChildBudgets.broodOf(task).getOutstanding();
      case INPUT ->
          "it waits for a message" + (wait.getQuestion() == null ? "" : ": " + wait.getQuestion());
      default ->
          "it backs off until "
              + Instant.ofEpochMilli(requireNonNullElse(Waits.wakeTime(task), context.now()));
    };
  }

  static String unknownAgent(CommandContext context, String agent) {
    List<String> known =
        context.draft.values(Tables.AGENTS.all()).stream()
            .filter(AgentState::getOffered)
            .map(AgentState::getName)
            .sorted()
            .limit(MOST_HOLDERS)
            .toList();
    return "no worker has ever offered agent "
        + agent
        + (known.isEmpty() ? "" : "; known agents: " + String.join(", ", known));
  }

  static String writersInTheWay(CommandContext context, TaskState task) {
    return Writers.inTheWayOf(context, task).stream()
        .limit(MOST_HOLDERS)
        .map(TaskState::getTaskId)
        .collect(Collectors.joining(" or "));
  }

  private static String stopping(CommandContext context, TaskState task) {
    if (task.getPhase() == Phase.CLOSING) {
      return "its report waits for its descendants to stop";
    }
    Ending ending = task.getEnding() != null ? task.getEnding() : Gate.closedBy(context, task);
    return "it is being ended: " + requireNonNull(ending).getDetail();
  }

  private static String noWorker(CommandContext context, TaskState task) {
    String agent = task.getAgent();
    if (!task.getWorkspace().isEmpty() && !task.getMayMove()) {
      return "no worker offers agent "
          + agent
          + " in workspace "
          + task.getWorkspace()
          + ", which holds its local effects";
    }
    return context.agent(agent).getOffered()
        ? "no worker that takes work offers agent " + agent
        : unknownAgent(context, agent)
            + "; it is refused after "
            + Records.span(Timers.UNKNOWN_AGENT_MS);
  }

  private static @Nullable Call awaitedCall(CommandContext context, TaskState task) {
    if (task.getPhase() == Phase.RUNNING) {
      return Permits.callsOf(context, task).stream()
          .filter(call -> Permits.blockerOf(call) == Blocker.LANE)
          .findFirst()
          .orElse(null);
    }
    for (String key : requireNonNull(task.getWaitsFor()).getCalls()) {
      Call call = context.draft.get(Permits.keyOf(task, key));
      if (Permits.blockerOf(call) != Blocker.NONE) {
        return call;
      }
    }
    return null;
  }

  static Stream<TaskState> holders(CommandContext context, TaskState task, Blocker blocker) {
    Stream<TaskState> running = Workers.running(context).stream();
    return switch (blocker) {
      case SLOTS -> running;
      case RUN_LIMIT -> running.filter(other -> other.getRunId().equals(task.getRunId()));
      case AGENT_LIMIT -> running.filter(other -> other.getAgent().equals(task.getAgent()));
      case WORKERS_FULL -> {
        List<String> able =
            Workers.able(context, task.getAgent(), task.getWorkspace()).stream()
                .map(WorkerState::getWorkerId)
                .toList();
        yield running.filter(
            other -> other.getWorkerId() != null && able.contains(other.getWorkerId()));
      }
      case PARENT_CONCURRENCY, PARENT_BUDGET ->
          liveChildren(context, requireNonNull(context.parentOf(task)), running)
              .filter(ChildBudgets::isPlaced);
      case WORKSPACE -> Writers.inTheWayOf(context, task).stream();
      case KEY -> KeyQueues.ahead(context, task, MOST_HOLDERS).stream();
      case CHILDREN, STOPPING -> liveChildren(context, task, running);
      case LANE -> {
        String lane = requireNonNull(awaitedCall(context, task)).getAsk().getLane();
        yield running.filter(
            other ->
                Permits.callsOf(context, other).stream()
                    .anyMatch(
                        call -> call.getInLane() && Objects.equals(lane, call.getAsk().getLane())));
      }
      default -> Stream.empty();
    };
  }

  /** Running children first; a large batch is not read to its end for the others. */
  private static Stream<TaskState> liveChildren(
      CommandContext context, TaskState parent, Stream<TaskState> running) {
    Stream<TaskState> others =
        context.draft.values(Spawns.childrenOf(parent), MOST_LOOKED_AT).stream()
            .flatMap(child -> Stream.ofNullable(context.findTask(child.getId())))
            .filter(child -> parent.getTaskId().equals(child.getParentId()))
            .filter(child -> child.getPhase() != Phase.ENDED && child.getPhase() != Phase.RUNNING);
    return Stream.concat(
        running.filter(other -> parent.getTaskId().equals(other.getParentId())), others);
  }
}
