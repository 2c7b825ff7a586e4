package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.kit.store.StoreView;
import dev.muster.scheduler.admission.state.Row;
import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.State;
import dev.muster.scheduler.admission.state.StoreFailure;
import dev.muster.scheduler.admission.state.Table;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.AgentRow;
import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.ChildResult;
import dev.muster.schemas.admission.Message;
import dev.muster.schemas.admission.Overview;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.TaskDetail;
import dev.muster.schemas.admission.TaskRow;
import dev.muster.schemas.admission.TaskSpan;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.Totals;
import dev.muster.schemas.admission.WorkerRow;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Usage;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/**
 * Reads the scheduler's state beside its writer. Each call reads afresh. The store may commit
 * between two reads of one call, so a call that finds them at odds is made again.
 */
public final class Queries {
  private static final int GOAL_LENGTH = 200;
  private static final int SPAN_TEXT_LENGTH = 80;
  private static final int TRIES = 5;

  /** One page of a list, and the {@code after} that gives the next; null on the last page. */
  public record Page<T>(List<T> items, @Nullable String next) {}

  private final StoreView store;

  public Queries(StoreView store) {
    this.store = store;
  }

  public Overview overview() {
    return read(
        turn ->
            new Overview(
                turn.limits(),
                turn.totals,
                turn.draft.values(Tables.WORKERS.all()).stream()
                    .map(worker -> new WorkerRow(worker, turn.offerOf(worker)))
                    .toList(),
                turn.draft.values(Tables.AGENTS.all()).stream()
                    .map(agent -> new AgentRow(agent, Gate.checkAgent(turn, agent.getName(), "")))
                    .toList(),
                turn.draft.values(Tables.LANES.all()),
                Outages.all(turn)));
  }

  public Totals totals() {
    return read(turn -> turn.totals);
  }

  public Optional<TaskDetail> task(String id) {
    return ofTask(
        id,
        (turn, task) ->
            new TaskDetail(
                task,
                turn.requestOf(task).getRequest(),
                Explanations.of(turn, task, true),
                turn.draft.get(Tables.PROGRESS.key(id)),
                Reports.ofEnded(turn, task),
                callsOf(turn, task)));
  }

  private static List<Call> callsOf(Turn turn, TaskState task) {
    List<Call> calls = Permits.callsOf(turn, task);
    for (Call call : calls) {
      Approval approval = call.getApproval();
      call.setApproval(approval == null ? null : Approvals.withUnread(turn, approval));
    }
    return calls;
  }

  /** The report of one generation, if that has ended. */
  public Optional<Report> report(String id, int generation) {
    return ofTask(
        id,
        (turn, task) ->
            generation == task.getGeneration()
                ? Reports.ofEnded(turn, task)
                : turn.draft.get(Tables.REPORTS.key(id).and(generation)));
  }

  /** A parent's results after the given number, each with its report. */
  public Optional<List<ChildResult>> results(String id, long after, int limit) {
    return ofTask(
        id,
        (turn, task) -> {
          List<ChildResult> results =
              after(turn, Spawns.resultsOf(task), after, limit).stream().map(Row::value).toList();
          for (ChildResult result : results) {
            result.setReport(
                turn.draft.require(
                    Tables.REPORTS.key(result.getTaskId()).and(result.getGeneration())));
          }
          return results;
        });
  }

  public Optional<List<Message>> messages(String id, long after, int limit) {
    return ofTask(
        id,
        (turn, task) ->
            after(turn, Tables.MESSAGES.key(id), after, limit).stream().map(Row::value).toList());
  }

  public Optional<Page<TaskRow>> children(String id, @Nullable String after, int limit) {
    return ofTask(
        id,
        (turn, task) ->
            byTicket(
                turn,
                Spawns.childrenOf(task),
                child -> id.equals(child.getParentId()),
                after,
                limit,
                Queries::rowOf));
  }

  /** A run's tasks, each after its parent. */
  public Page<TaskRow> tasksOfRun(String runId, @Nullable String after, int limit) {
    return read(turn -> members(turn, runId, after, limit, Queries::rowOf));
  }

  /** The same tasks as {@link #tasksOfRun}, with only what a timeline shows. */
  public Page<TaskSpan> timeline(String runId, @Nullable String after, int limit) {
    return read(turn -> members(turn, runId, after, limit, Queries::spanOf));
  }

  /** Tasks that are parked on a question to a person, by id. */
  public Page<TaskRow> questions(@Nullable String after, int limit) {
    return read(
        turn ->
            byTask(
                turn,
                Tables.QUESTIONS,
                after,
                limit,
                Pointer::getId,
                task -> List.of(rowOf(turn, task))));
  }

  /** Calls that wait to be reconciled, by task. A page may be empty and still have a next one. */
  public Page<Call> unknownOutcomes(@Nullable String after, int limit) {
    return read(
        turn ->
            byTask(
                turn,
                Tables.CALLS,
                after,
                limit,
                call -> call.getAsk().getRef().getTaskId(),
                task -> Permits.unknownOutcomes(turn, task)));
  }

  /** Every task that holds a slot. */
  public List<TaskRow> running() {
    return read(turn -> Workers.running(turn).stream().map(task -> rowOf(turn, task)).toList());
  }

  /** Tasks that have not ended, by their next timer, which for most is their deadline. */
  public Page<TaskRow> unfinished(@Nullable String after, int limit) {
    return read(
        turn ->
            byTime(
                turn, Tables.ALARMS, after, limit, alarm -> rowOf(turn, turn.task(alarm.getId()))));
  }

  public Optional<RunState> run(String id) {
    return read(turn -> Optional.ofNullable(turn.draft.get(Tables.RUNS.key(id))));
  }

  /** Runs, the newest first. */
  public Page<RunState> runs(@Nullable String after, int limit) {
    return read(
        turn ->
            byTime(
                turn,
                Tables.RUN_ORDER,
                after,
                limit,
                run -> turn.draft.require(Tables.RUNS.key(run.getId()))));
  }

  public Optional<Approval> approval(String id) {
    return read(
        turn ->
            Optional.ofNullable(turn.draft.get(Tables.APPROVALS.key(id)))
                .map(approval -> Approvals.withUnread(turn, approval)));
  }

  /** Pending approvals, the first to expire first. */
  public Page<Approval> pendingApprovals(@Nullable String after, int limit) {
    return read(
        turn -> {
          List<Approval> approvals = new ArrayList<>();
          for (Row<Pointer> row :
              turn.draft.scan(startOf(Tables.PENDING, after), Tables.PENDING.all().end(), limit)) {
            Call call =
                turn.draft.require(
                    Tables.CALLS.key(row.value().getId()).and(row.value().getDetail()));
            approvals.add(Approvals.withUnread(turn, requireNonNull(call.getApproval())));
          }
          Approval last = approvals.size() < limit ? null : approvals.getLast();
          return new Page<>(
              approvals,
              last == null ? null : last.getExpiresAt().toEpochMilli() + ":" + last.getId());
        });
  }

  private static <T> Page<T> byTime(
      Turn turn,
      Table<Pointer> table,
      @Nullable String after,
      int limit,
      Function<Pointer, T> load) {
    List<Row<Pointer>> rows = turn.draft.scan(startOf(table, after), table.all().end(), limit);
    String next =
        rows.size() < limit
            ? null
            : rows.getLast().key().firstNumber() + ":" + rows.getLast().value().getId();
    return new Page<>(rows.stream().map(row -> load.apply(row.value())).toList(), next);
  }

  private static <V extends SpecificRecord, T> Page<T> byTask(
      Turn turn,
      Table<V> table,
      @Nullable String after,
      int limit,
      Function<V, String> taskId,
      Function<TaskState, List<T>> load) {
    RowKey<V> from = after == null ? table.all() : table.key(after).end();
    List<String> ids =
        turn.draft.scan(from, table.all().end(), limit).stream()
            .map(Row::value)
            .map(taskId)
            .toList();
    return new Page<>(
        ids.stream().distinct().map(turn::task).map(load).flatMap(List::stream).toList(),
        ids.size() < limit ? null : ids.getLast());
  }

  private static RowKey<Pointer> startOf(Table<Pointer> table, @Nullable String after) {
    if (after == null) {
      return table.all();
    }
    int colon = Math.max(0, after.indexOf(':'));
    return table.key(number(after.substring(0, colon))).and(after.substring(colon + 1)).end();
  }

  private static <T> Page<T> members(
      Turn turn,
      String runId,
      @Nullable String after,
      int limit,
      BiFunction<Turn, TaskState, T> show) {
    return byTicket(
        turn, Tables.MEMBERS.key(runId), task -> task.getRunId().equals(runId), after, limit, show);
  }

  /** Leaves out rows' tasks that a later batch has taken over. */
  private static <T> Page<T> byTicket(
      Turn turn,
      RowKey<Pointer> tasks,
      Predicate<TaskState> belongs,
      @Nullable String after,
      int limit,
      BiFunction<Turn, TaskState, T> show) {
    List<Row<Pointer>> rows = after(turn, tasks, after == null ? 0 : number(after), limit);
    return new Page<>(
        rows.stream()
            .flatMap(row -> Stream.ofNullable(turn.findTask(row.value().getId())))
            .filter(belongs)
            .map(task -> show.apply(turn, task))
            .toList(),
        rows.size() < limit ? null : Long.toString(rows.getLast().key().lastNumber()));
  }

  private static <V extends SpecificRecord> List<Row<V>> after(
      Turn turn, RowKey<V> prefix, long after, int limit) {
    return turn.draft.scan(prefix.and(after).end(), prefix.end(), limit);
  }

  private static long number(String cursor) {
    try {
      return Long.parseLong(cursor);
    } catch (NumberFormatException e) {
      throw new InvalidInputException("after must be the value that the page before gave as next");
    }
  }

  private static TaskRow rowOf(Turn turn, TaskState task) {
    Progress progress =
        task.getHasProgress() ? turn.draft.get(Tables.PROGRESS.key(task.getTaskId())) : null;
    return new TaskRow(
        task,
        Records.start(turn.requestOf(task).getRequest().getGoal(), GOAL_LENGTH),
        Explanations.of(turn, task, false),
        progress == null ? null : Attempts.brief(progress));
  }

  private static TaskSpan spanOf(Turn turn, TaskState task) {
    Usage used = Spending.withDescendants(task);
    TaskRequest request = turn.requestOf(task).getRequest();
    return new TaskSpan(
        task.getTaskId(),
        task.getParentId(),
        task.getAgent(),
        Records.start(request.getGoal(), SPAN_TEXT_LENGTH),
        task.getPhase(),
        task.getStatus(),
        task.getAcceptedMs(),
        task.getStartedMs(),
        task.getSinceMs(),
        used.getCostMicros(),
        used.getTokens(),
        Records.start(Objects.requireNonNullElse(request.getInput(), ""), SPAN_TEXT_LENGTH));
  }

  private interface TaskQuery<T> {
    @Nullable T read(Turn turn, TaskState task);
  }

  private <T> Optional<T> ofTask(String id, TaskQuery<T> query) {
    return read(turn -> Optional.ofNullable(turn.findTask(id)).map(task -> query.read(turn, task)));
  }

  private <T> T read(Function<Turn, T> query) {
    for (int tries = 1; ; tries++) {
      try {
        return query.apply(Turn.reading(State.reading(store)));
      } catch (StoreFailure | InvalidInputException e) {
        throw e;
      } catch (RuntimeException atOdds) {
        if (tries == TRIES) {
          throw atOdds;
        }
      }
    }
  }
}
