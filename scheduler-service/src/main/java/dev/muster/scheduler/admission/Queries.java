package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.kit.store.StoreView;
import dev.muster.scheduler.admission.state.Row;
import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.State;
import dev.muster.scheduler.admission.state.StoreFailure;
import dev.muster.scheduler.admission.state.Table;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.AgentOffer;
import dev.muster.schemas.admission.AgentRow;
import dev.muster.schemas.admission.AgentSummary;
import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.ChildResult;
import dev.muster.schemas.admission.Join;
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
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Turn;
import dev.muster.schemas.task.Usage;
import dev.muster.schemas.wire.AvroBinary;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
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
  /** A page of results ends early once it holds this much. */
  static final int RESULT_PAGE_BYTES = 1024 * 1024;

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
        context ->
            new Overview(
                context.limits(),
                context.totals,
                context.draft.values(Tables.WORKERS.all()).stream()
                    .map(worker -> new WorkerRow(worker, context.offerOf(worker)))
                    .toList(),
                context.draft.values(Tables.AGENTS.all()).stream()
                    .map(
                        agent -> new AgentRow(agent, Gate.checkAgent(context, agent.getName(), "")))
                    .toList(),
                Lanes.all(context),
                Outages.all(context)));
  }

  /** By name. Those of a temporary worker, such as a backtest's, are nobody else's to call. */
  public List<AgentSummary> agents() {
    Overview overview = overview();
    var agents = new TreeMap<String, AgentSummary>();
    overview.getAgents().stream()
        .map(AgentRow::getState)
        .filter(agent -> agent.getOffered() && !agent.getName().startsWith(RequestCheck.RESERVED))
        .forEach(
            agent -> agents.put(agent.getName(), new AgentSummary(agent.getName(), "", false)));
    for (WorkerRow worker : overview.getWorkers()) {
      Join offer = worker.getOffer();
      for (AgentOffer agent : offer.getAgents()) {
        String description = offer.getDescriptions().getOrDefault(agent.getName(), "");
        agents.computeIfPresent(
            agent.getName(),
            (name, known) ->
                offer.getTemporary() ? null : new AgentSummary(name, description, true));
      }
    }
    return List.copyOf(agents.values());
  }

  public Totals totals() {
    return read(context -> context.totals);
  }

  public Optional<TaskDetail> task(String id) {
    return ofTask(
        id,
        (context, task) ->
            new TaskDetail(
                task,
                context.requestOf(task).getRequest(),
                Explanations.of(context, task, true),
                context.draft.get(Tables.PROGRESS.key(id)),
                Reports.ofEnded(context, task),
                callsOf(context, task)));
  }

  private static List<Call> callsOf(CommandContext context, TaskState task) {
    List<Call> calls = Permits.callsOf(context, task);
    for (Call call : calls) {
      Approval approval = call.getApproval();
      call.setApproval(approval == null ? null : Approvals.withUnread(context, approval));
    }
    return calls;
  }

  /** The report of one generation, if that has ended. */
  public Optional<Report> report(String id, int generation) {
    return ofTask(
        id,
        (context, task) ->
            generation == task.getGeneration()
                ? Reports.ofEnded(context, task)
                : context.draft.get(Tables.REPORTS.key(id).and(generation)));
  }

  /** A parent's results after the given number, each with its report. */
  public Optional<Page<ChildResult>> results(String id, long after, int limit) {
    return ofTask(
        id,
        (context, task) -> {
          List<ChildResult> results = new ArrayList<>();
          long bytes = 0;
          for (Row<ChildResult> row : after(context, Spawns.resultsOf(task), after, limit)) {
            ChildResult result = row.value();
            // A child that was erased has no report any more.
            result.setReport(
                context.draft.get(
                    Tables.REPORTS.key(result.getTaskId()).and(result.getGeneration())));
            results.add(result);
            bytes += AvroBinary.sizeOf(result);
            if (results.size() == limit || bytes >= RESULT_PAGE_BYTES) {
              return new Page<>(results, Long.toString(result.getNumber()));
            }
          }
          return new Page<>(results, null);
        });
  }

  public Optional<List<Message>> messages(String id, long after, int limit) {
    return ofTask(
        id,
        (context, task) ->
            after(context, Tables.MESSAGES.key(id), after, limit).stream()
                .map(Row::value)
                .toList());
  }

  /** The turns of a task's conversation before its own and below that number, the latest first. */
  public Optional<List<Turn>> turns(String id, long below, int limit) {
    return ofTask(id, (context, task) -> Turns.before(context, task, below, limit));
  }

  public Optional<Page<TaskRow>> children(String id, @Nullable String after, int limit) {
    return ofTask(
        id,
        (context, task) ->
            byTicket(
                context,
                Spawns.childrenOf(task),
                child -> id.equals(child.getParentId()),
                after,
                limit,
                Queries::rowOf));
  }

  /** A run's tasks, each after its parent. */
  public Page<TaskRow> tasksOfRun(String runId, @Nullable String after, int limit) {
    return read(context -> members(context, runId, after, limit, Queries::rowOf));
  }

  /** The same tasks as {@link #tasksOfRun}, with only what a timeline shows. */
  public Page<TaskSpan> timeline(String runId, @Nullable String after, int limit) {
    return read(context -> members(context, runId, after, limit, Queries::spanOf));
  }

  /** Tasks that are parked on a question to a person, by id. */
  public Page<TaskRow> questions(@Nullable String after, int limit) {
    return read(
        context ->
            byTask(
                context,
                Tables.QUESTIONS,
                after,
                limit,
                Pointer::getId,
                task -> List.of(rowOf(context, task))));
  }

  /** Calls that wait to be reconciled, by task. A page may be empty and still have a next one. */
  public Page<Call> unknownOutcomes(@Nullable String after, int limit) {
    return read(
        context ->
            byTask(
                context,
                Tables.CALLS,
                after,
                limit,
                call -> call.getAsk().getRef().getTaskId(),
                task -> Permits.unknownOutcomes(context, task)));
  }

  /** Every task that holds a slot. */
  public List<TaskRow> running() {
    return read(
        context -> Workers.running(context).stream().map(task -> rowOf(context, task)).toList());
  }

  /** Tasks that have not ended, by their next timer, which for most is their deadline. */
  public Page<TaskRow> unfinished(@Nullable String after, int limit) {
    return read(
        context ->
            byTime(
                context,
                Tables.ALARMS,
                after,
                limit,
                alarm -> rowOf(context, context.task(alarm.getId()))));
  }

  public Optional<RunState> run(String id) {
    return read(context -> Optional.ofNullable(context.draft.get(Tables.RUNS.key(id))));
  }

  /** Runs, the newest first. */
  public Page<RunState> runs(@Nullable String after, int limit) {
    return read(
        context ->
            byTime(
                context,
                Tables.RUN_ORDER,
                after,
                limit,
                run -> context.draft.require(Tables.RUNS.key(run.getId()))));
  }

  public Optional<Approval> approval(String id) {
    return read(
        context ->
            Optional.ofNullable(context.draft.get(Tables.APPROVALS.key(id)))
                .map(approval -> Approvals.withUnread(context, approval)));
  }

  /** Pending approvals, the first to expire first. */
  public Page<Approval> pendingApprovals(@Nullable String after, int limit) {
    return read(
        context -> {
          List<Approval> approvals = new ArrayList<>();
          for (Row<Pointer> row :
              context.draft.scan(
                  startOf(Tables.PENDING, after), Tables.PENDING.all().end(), limit)) {
            Call call =
                context.draft.require(
                    Tables.CALLS.key(row.value().getId()).and(row.value().getDetail()));
            approvals.add(Approvals.withUnread(context, requireNonNull(call.getApproval())));
          }
          Approval last = approvals.size() < limit ? null : approvals.getLast();
          return new Page<>(
              approvals,
              last == null ? null : last.getExpiresAt().toEpochMilli() + ":" + last.getId());
        });
  }

  private static <T> Page<T> byTime(
      CommandContext context,
      Table<Pointer> table,
      @Nullable String after,
      int limit,
      Function<Pointer, T> load) {
    List<Row<Pointer>> rows = context.draft.scan(startOf(table, after), table.all().end(), limit);
    String next =
        rows.size() < limit
            ? null
            : rows.getLast().key().firstNumber() + ":" + rows.getLast().value().getId();
    return new Page<>(rows.stream().map(row -> load.apply(row.value())).toList(), next);
  }

  private static <V extends SpecificRecord, T> Page<T> byTask(
      CommandContext context,
      Table<V> table,
      @Nullable String after,
      int limit,
      Function<V, String> taskId,
      Function<TaskState, List<T>> load) {
    RowKey<V> from = after == null ? table.all() : table.key(after).end();
    List<String> ids =
        context.draft.scan(from, table.all().end(), limit).stream()
            .map(Row::value)
            .map(taskId)
            .toList();
    return new Page<>(
        ids.stream().distinct().map(context::task).map(load).flatMap(List::stream).toList(),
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
      CommandContext context,
      String runId,
      @Nullable String after,
      int limit,
      BiFunction<CommandContext, TaskState, T> show) {
    return byTicket(
        context,
        Tables.MEMBERS.key(runId),
        task -> task.getRunId().equals(runId),
        after,
        limit,
        show);
  }

  /** Leaves out rows' tasks that a later batch has taken over. */
  private static <T> Page<T> byTicket(
      CommandContext context,
      RowKey<Pointer> tasks,
      Predicate<TaskState> belongs,
      @Nullable String after,
      int limit,
      BiFunction<CommandContext, TaskState, T> show) {
    List<Row<Pointer>> rows = after(context, tasks, after == null ? 0 : number(after), limit);
    return new Page<>(
        rows.stream()
            .flatMap(row -> Stream.ofNullable(context.findTask(row.value().getId())))
            .filter(belongs)
            .map(task -> show.apply(context, task))
            .toList(),
        rows.size() < limit ? null : Long.toString(rows.getLast().key().lastNumber()));
  }

  private static <V extends SpecificRecord> List<Row<V>> after(
      CommandContext context, RowKey<V> prefix, long after, int limit) {
    return context.draft.scan(prefix.and(after).end(), prefix.end(), limit);
  }

  private static long number(String cursor) {
    try {
      return Long.parseLong(cursor);
    } catch (NumberFormatException e) {
      throw new InvalidInputException("after must be the value that the page before gave as next");
    }
  }

  private static TaskRow rowOf(CommandContext context, TaskState task) {
    Progress progress =
        task.getHasProgress() ? context.draft.get(Tables.PROGRESS.key(task.getTaskId())) : null;
    return new TaskRow(
        task,
        Records.start(context.requestOf(task).getRequest().getGoal(), GOAL_LENGTH),
        Explanations.of(context, task, false),
        progress == null ? null : Attempts.brief(progress));
  }

  private static TaskSpan spanOf(CommandContext context, TaskState task) {
    Usage used = Spending.withDescendants(task);
    TaskRequest request = context.requestOf(task).getRequest();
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
    @Nullable T read(CommandContext context, TaskState task);
  }

  private <T> Optional<T> ofTask(String id, TaskQuery<T> query) {
    return read(
        context ->
            Optional.ofNullable(context.findTask(id)).map(task -> query.read(context, task)));
  }

  private <T> T read(Function<CommandContext, T> query) {
    for (int tries = 1; ; tries++) {
      try {
        return query.apply(CommandContext.reading(State.reading(store)));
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
