package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.scheduler.admission.state.Row;
import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.AgentState;
import dev.muster.schemas.admission.Line;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.TaskState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Orders queued tasks so that the next one is found without looking at blocked ones. Tasks that are
 * alike to the gate stand in one line. Each agent has an index of lines, by priority and then by
 * their run's turn. An agent without room is not looked at, and a run at its limit is taken out of
 * the indexes until one of its slots is free.
 */
final class TaskQueues {
  static final int MOST_PER_RUN = 256;

  private TaskQueues() {}

  static void add(CommandContext context, TaskState task) {
    RunState run = context.runOf(task);
    if (run.getLines().isEmpty()) {
      run.setTurn(context.nextTicket());
      run.setListed(true);
    }
    insert(context, run, task);
  }

  /** Changes which line a task belongs in. It keeps its ticket, and its run its turn. */
  static void move(CommandContext context, TaskState task, Runnable change) {
    remove(context, task);
    change.run();
    insert(context, context.runOf(task), task);
    context.save(task);
  }

  private static void insert(CommandContext context, RunState run, TaskState task) {
    context.draft.put(queueKey(task), Records.pointer(task.getTaskId()));
    Line line = lineOf(run, task);
    if (line == null) {
      line = new Line(task.getAgent(), placeOf(task), task.getPriority(), 0);
      List<Line> lines = new ArrayList<>(run.getLines());
      lines.add(line);
      run.setLines(lines);
      if (run.getListed()) {
        context.draft.put(turnKey(run, line), Records.pointer(run.getRunId()));
      }
    }
    count(context, run, line, task, 1);
  }

  static void remove(CommandContext context, TaskState task) {
    context.draft.delete(queueKey(task));
    RunState run = context.runOf(task);
    Line line = requireNonNull(lineOf(run, task));
    if (line.getSize() == 1) {
      context.draft.delete(turnKey(run, line));
      List<Line> lines = new ArrayList<>(run.getLines());
      lines.remove(line);
      run.setLines(lines);
    }
    count(context, run, line, task, -1);
  }

  /** Puts a run that was just served behind all others. */
  static void sendBack(CommandContext context, RunState run) {
    withdraw(context, run);
    run.setTurn(context.nextTicket());
    offer(context, run);
  }

  static void withdraw(CommandContext context, RunState run) {
    for (Line line : run.getLines()) {
      context.draft.delete(turnKey(run, line));
    }
    run.setListed(false);
    context.save(run);
  }

  static void offer(CommandContext context, RunState run) {
    if (!run.getListed() && !Gate.isFull(context, run)) {
      for (Line line : run.getLines()) {
        context.draft.put(turnKey(run, line), Records.pointer(run.getRunId()));
      }
      run.setListed(true);
      context.save(run);
    }
  }

  /** The first task of the first line for an agent and a workspace, which is empty for any. */
  static @Nullable TaskState head(CommandContext context, String agent, String workspace) {
    while (true) {
      Row<Pointer> first = context.draft.first(Tables.TURNS.key(agent).and(workspace));
      if (first == null) {
        return null;
      }
      String runId = first.value().getId();
      TaskState head =
          context.isolateResult(
              "the queue of run", runId, () -> headOf(context, runId, agent, workspace));
      if (head != null) {
        return head;
      }
      context.draft.delete(first.key());
    }
  }

  private static TaskState headOf(
      CommandContext context, String runId, String agent, String workspace) {
    RunState run = context.draft.require(Tables.RUNS.key(runId));
    int priority = Integer.MIN_VALUE;
    for (Line line : run.getLines()) {
      if (line.getAgent().equals(agent) && line.getWorkspace().equals(workspace)) {
        priority = Math.max(priority, line.getPriority());
      }
    }
    Row<Pointer> head = context.draft.first(lineKey(run.getRunId(), agent, workspace, priority));
    return context.task(requireNonNull(head).value().getId());
  }

  /** The first task of each line of writers under a lead. */
  static List<TaskState> headsUnder(CommandContext context, TaskState lead) {
    return context.runOf(lead).getLines().stream()
        .filter(line -> line.getWorkspace().endsWith(under("", lead.getTaskId())))
        .map(
            line ->
                lineKey(lead.getRunId(), line.getAgent(), line.getWorkspace(), line.getPriority()))
        .map(key -> context.task(requireNonNull(context.draft.first(key)).value().getId()))
        .toList();
  }

  /** What stands for the workspace in a line of writers that were set aside under a lead. */
  static String under(String workspace, String lead) {
    return workspace + "\n" + lead;
  }

  /** Priority first, then the run whose turn it is, then the task that came first. */
  static Comparator<TaskState> order(CommandContext context) {
    return Comparator.comparingLong((TaskState task) -> -(long) task.getPriority())
        .thenComparingLong(task -> context.runOf(task).getTurn())
        .thenComparingLong(TaskState::getTicket);
  }

  private static void count(
      CommandContext context, RunState run, Line line, TaskState task, int change) {
    line.setSize(line.getSize() + change);
    context.save(run);
    AgentState agent = context.agent(line.getAgent());
    agent.setQueued(agent.getQueued() + change);
    if (task.getWaitsUnder() != null) {
      agent.setQueuedWriters(agent.getQueuedWriters() + change);
    }
    context.save(agent);
    context.totals.setQueued(context.totals.getQueued() + change);
  }

  private static String placeOf(TaskState task) {
    String lead = task.getWaitsUnder();
    return lead == null ? task.getWorkspace() : under(task.getWorkspace(), lead);
  }

  private static @Nullable Line lineOf(RunState run, TaskState task) {
    for (Line line : run.getLines()) {
      if (line.getPriority() == task.getPriority()
          && line.getAgent().equals(task.getAgent())
          && line.getWorkspace().equals(placeOf(task))) {
        return line;
      }
    }
    return null;
  }

  private static RowKey<Pointer> turnKey(RunState run, Line line) {
    return Tables.TURNS
        .key(line.getAgent())
        .and(line.getWorkspace())
        .and(-(long) line.getPriority())
        .and(run.getTurn());
  }

  private static RowKey<Pointer> lineKey(
      String runId, String agent, String workspace, int priority) {
    return Tables.QUEUE.key(runId).and(agent).and(workspace).and(priority);
  }

  private static RowKey<Pointer> queueKey(TaskState task) {
    return lineKey(task.getRunId(), task.getAgent(), placeOf(task), task.getPriority())
        .and(task.getTicket());
  }
}
