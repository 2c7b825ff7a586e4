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
final class Lines {
  static final int MOST_PER_RUN = 256;

  private Lines() {}

  static void add(Turn turn, TaskState task) {
    RunState run = turn.runOf(task);
    if (run.getLines().isEmpty()) {
      run.setTurn(turn.nextTicket());
      run.setListed(true);
    }
    insert(turn, run, task);
  }

  /** Changes which line a task belongs in. It keeps its ticket, and its run its turn. */
  static void move(Turn turn, TaskState task, Runnable change) {
    remove(turn, task);
    change.run();
    insert(turn, turn.runOf(task), task);
    turn.save(task);
  }

  private static void insert(Turn turn, RunState run, TaskState task) {
    turn.draft.put(queueKey(task), Records.pointer(task.getTaskId()));
    Line line = lineOf(run, task);
    if (line == null) {
      line = new Line(task.getAgent(), placeOf(task), task.getPriority(), 0);
      List<Line> lines = new ArrayList<>(run.getLines());
      lines.add(line);
      run.setLines(lines);
      if (run.getListed()) {
        turn.draft.put(turnKey(run, line), Records.pointer(run.getRunId()));
      }
    }
    count(turn, run, line, task, 1);
  }

  static void remove(Turn turn, TaskState task) {
    turn.draft.delete(queueKey(task));
    RunState run = turn.runOf(task);
    Line line = requireNonNull(lineOf(run, task));
    if (line.getSize() == 1) {
      turn.draft.delete(turnKey(run, line));
      List<Line> lines = new ArrayList<>(run.getLines());
      lines.remove(line);
      run.setLines(lines);
    }
    count(turn, run, line, task, -1);
  }

  /** Puts a run that was just served behind all others. */
  static void sendBack(Turn turn, RunState run) {
    withdraw(turn, run);
    run.setTurn(turn.nextTicket());
    offer(turn, run);
  }

  static void withdraw(Turn turn, RunState run) {
    for (Line line : run.getLines()) {
      turn.draft.delete(turnKey(run, line));
    }
    run.setListed(false);
    turn.save(run);
  }

  static void offer(Turn turn, RunState run) {
    if (!run.getListed() && !Gate.isFull(turn, run)) {
      for (Line line : run.getLines()) {
        turn.draft.put(turnKey(run, line), Records.pointer(run.getRunId()));
      }
      run.setListed(true);
      turn.save(run);
    }
  }

  /** The first task of the first line for an agent and a workspace, which is empty for any. */
  static @Nullable TaskState head(Turn turn, String agent, String workspace) {
    while (true) {
      Row<Pointer> first = turn.draft.first(Tables.TURNS.key(agent).and(workspace));
      if (first == null) {
        return null;
      }
      String runId = first.value().getId();
      TaskState head =
          turn.isolateResult(
              "the queue of run", runId, () -> headOf(turn, runId, agent, workspace));
      if (head != null) {
        return head;
      }
      turn.draft.delete(first.key());
    }
  }

  private static TaskState headOf(Turn turn, String runId, String agent, String workspace) {
    RunState run = turn.draft.require(Tables.RUNS.key(runId));
    int priority = Integer.MIN_VALUE;
    for (Line line : run.getLines()) {
      if (line.getAgent().equals(agent) && line.getWorkspace().equals(workspace)) {
        priority = Math.max(priority, line.getPriority());
      }
    }
    Row<Pointer> head = turn.draft.first(lineKey(run.getRunId(), agent, workspace, priority));
    return turn.task(requireNonNull(head).value().getId());
  }

  /** The first task of each line of writers under a lead. */
  static List<TaskState> headsUnder(Turn turn, TaskState lead) {
    return turn.runOf(lead).getLines().stream()
        .filter(line -> line.getWorkspace().endsWith(under("", lead.getTaskId())))
        .map(
            line ->
                lineKey(lead.getRunId(), line.getAgent(), line.getWorkspace(), line.getPriority()))
        .map(key -> turn.task(requireNonNull(turn.draft.first(key)).value().getId()))
        .toList();
  }

  /** What stands for the workspace in a line of writers that were set aside under a lead. */
  static String under(String workspace, String lead) {
    return workspace + "\n" + lead;
  }

  /** Priority first, then the run whose turn it is, then the task that came first. */
  static Comparator<TaskState> order(Turn turn) {
    return Comparator.comparingLong((TaskState task) -> -(long) task.getPriority())
        .thenComparingLong(task -> turn.runOf(task).getTurn())
        .thenComparingLong(TaskState::getTicket);
  }

  private static void count(Turn turn, RunState run, Line line, TaskState task, int change) {
    line.setSize(line.getSize() + change);
    turn.save(run);
    AgentState agent = turn.agent(line.getAgent());
    agent.setQueued(agent.getQueued() + change);
    if (task.getWaitsUnder() != null) {
      agent.setQueuedWriters(agent.getQueuedWriters() + change);
    }
    turn.save(agent);
    turn.totals.setQueued(turn.totals.getQueued() + change);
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
