package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.scheduler.admission.state.Draft;
import dev.muster.scheduler.admission.state.State;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Address;
import dev.muster.schemas.admission.AgentState;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.Totals;
import dev.muster.schemas.admission.WorkerState;
import dev.muster.schemas.task.RefusalCode;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** One command's view of the state and the time, and the events that it has decided so far. */
final class CommandContext {
  /** A longer silence on the topic is an outage of the broker, and no fault of any worker. */
  private static final long LONGEST_GAP_MS = 2_000;

  /** Steps of open-ended work for one command. What is left over waits for the next tick. */
  private static final int EFFORT = 256;

  private static final Limits DEFAULT_LIMITS = Limits.newBuilder().build();

  final Draft draft;
  final Totals totals;
  final long offset;
  private final Isolation isolation;
  private final List<Event> events = new ArrayList<>();
  private int effort = EFFORT;

  private CommandContext(Draft draft, Isolation isolation, long offset) {
    this.isolation = isolation;
    this.draft = draft;
    this.offset = offset;
    Totals stored = draft.get(Tables.TOTALS.all());
    this.totals = stored == null ? new Totals() : stored;
  }

  static CommandContext reading(State state) {
    return new CommandContext(state.draft(), new Isolation(), -1);
  }

  static CommandContext at(Draft draft, Isolation isolation, long offset, long timeMs) {
    CommandContext context = new CommandContext(draft, isolation, offset);
    Totals totals = context.totals;
    long gap = Math.max(0, timeMs - totals.getNowMs());
    totals.setNowMs(totals.getNowMs() + gap);
    totals.setLeaseClock(totals.getLeaseClock() + Math.min(gap, LONGEST_GAP_MS));
    draft.put(Tables.TOTALS.all(), totals);
    return context;
  }

  List<Event> apply() {
    draft.apply();
    return events;
  }

  /** Does one item of stored work, or else the first of its fallbacks that does not fail. */
  void isolate(String kind, String id, Runnable work, Runnable... fallbacks) {
    Supplier<@Nullable Object> action =
        () -> {
          work.run();
          return null;
        };
    isolation.run(draft, kind, id, action, fallbacks);
  }

  /** The same for work with a result, which is null if the work failed. */
  <T> @Nullable T isolateResult(
      String kind, String id, Supplier<@Nullable T> work, Runnable... fallbacks) {
    return isolation.run(draft, kind, id, work, fallbacks);
  }

  long now() {
    return totals.getNowMs();
  }

  long nextTicket() {
    totals.setTicket(totals.getTicket() + 1);
    return totals.getTicket();
  }

  void spend() {
    effort--;
  }

  /** Whether more than half of the effort is left. */
  boolean isFresh() {
    return effort > EFFORT / 2;
  }

  boolean isTired() {
    return effort <= 0;
  }

  Limits limits() {
    return requireNonNullElse(draft.get(Tables.LIMITS.all()), DEFAULT_LIMITS);
  }

  @Nullable TaskState findTask(String id) {
    return draft.get(Tables.TASKS.key(id));
  }

  TaskState task(String id) {
    return draft.require(Tables.TASKS.key(id));
  }

  /** The task that an operator named. */
  TaskState namedTask(String id) {
    TaskState task = findTask(id);
    if (task == null) {
      throw new AdmissionRefusal(RefusalCode.NOT_FOUND, "there is no task " + id);
    }
    return task;
  }

  @Nullable TaskState parentOf(TaskState task) {
    String id = task.getParentId();
    return id == null ? null : findTask(id);
  }

  Submit requestOf(TaskState task) {
    return draft.require(Tables.REQUESTS.key(task.getTaskId()));
  }

  RunState runOf(TaskState task) {
    return draft.require(Tables.RUNS.key(task.getRunId()));
  }

  WorkerState workerOf(TaskState task) {
    return draft.require(Tables.WORKERS.key(requireNonNull(task.getWorkerId())));
  }

  Join offerOf(WorkerState worker) {
    return draft.require(Tables.OFFERS.key(worker.getWorkerId()));
  }

  AgentState agent(String name) {
    AgentState agent = draft.get(Tables.AGENTS.key(name));
    return agent == null ? new AgentState(name, false, 0, 0L, null, 0L) : agent;
  }

  void save(TaskState task) {
    draft.put(Tables.TASKS.key(task.getTaskId()), task);
  }

  void save(RunState run) {
    draft.put(Tables.RUNS.key(run.getRunId()), run);
  }

  void save(WorkerState worker) {
    draft.put(Tables.WORKERS.key(worker.getWorkerId()), worker);
  }

  /** A name that only a request made up is not kept. */
  void save(AgentState agent) {
    if (agent.getOffered() || agent.getQueued() > 0) {
      draft.put(Tables.AGENTS.key(agent.getName()), agent);
    } else {
      draft.delete(Tables.AGENTS.key(agent.getName()));
    }
  }

  /** Adds an event that concerns no task, and returns it for the caller to say more. */
  Event emit(SpecificRecord body) {
    Event event = new Event(offset, events.size(), now(), null, null, null, body, null);
    events.add(event);
    return event;
  }

  Event emit(TaskState task, SpecificRecord body) {
    Event event = emit(body);
    event.setTaskId(task.getTaskId());
    event.setRunId(task.getRunId());
    return event;
  }

  /** Sends an event to the worker that runs the task. */
  void tell(TaskState task, SpecificRecord body) {
    emit(task, body).setTo(addressOf(workerOf(task)));
  }

  Address addressOf(WorkerState worker) {
    worker.setSequence(worker.getSequence() + 1);
    save(worker);
    return new Address(worker.getWorkerId(), worker.getPartition(), worker.getSequence());
  }
}
