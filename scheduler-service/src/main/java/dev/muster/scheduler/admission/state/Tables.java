package dev.muster.scheduler.admission.state;

import dev.muster.scheduler.admission.state.Table.Kept;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.AgentState;
import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.ChildResult;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.admission.LaneState;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.admission.Message;
import dev.muster.schemas.admission.Outage;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.Totals;
import dev.muster.schemas.admission.WorkerState;
import dev.muster.schemas.erasure.ErasureCursor;
import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.Report;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.specific.SpecificRecord;

/**
 * Every table, with the parts of its keys. Tags and key layouts are stored, so they never change.
 */
public final class Tables {
  private static final List<Table<?>> EVERY = new ArrayList<>();

  public static final Table<Totals> TOTALS = table('T', Totals.class, Kept.ALL);
  public static final Table<Limits> LIMITS = table('L', Limits.class, Kept.ALL);

  /** Agent name. */
  public static final Table<AgentState> AGENTS = table('A', AgentState.class, Kept.ALL);

  /** Worker id. */
  public static final Table<WorkerState> WORKERS = table('W', WorkerState.class, Kept.ALL);

  /** Worker id. */
  public static final Table<Join> OFFERS = table('O', Join.class, Kept.ALL);

  /** Worker id, of one that was evicted or has left. */
  public static final Table<WorkerState> GONE = table('g', WorkerState.class, Kept.NONE);

  /** Worker id, task id: the tasks that hold a slot. */
  public static final Table<Pointer> HOLDS = table('H', Pointer.class, Kept.ALL);

  /** Agent, workspace, negated priority, turn: the runs whose lines the gate may serve. */
  public static final Table<Pointer> TURNS = table('U', Pointer.class, Kept.ALL);

  /** Run id, agent, workspace, priority, ticket: the tasks that need a slot. */
  public static final Table<Pointer> QUEUE = table('Q', Pointer.class, Kept.ALL);

  /** Parent id, negated priority, ticket: the children for which their parent has no room yet. */
  public static final Table<Pointer> HELD = table('P', Pointer.class, Kept.ALL);

  /** Workspace, depth: the tasks that hold it, each a descendant of the one before. */
  public static final Table<Pointer> WRITERS = table('K', Pointer.class, Kept.ALL);

  /** Queue id, ticket: the unfinished tasks of a key or a conversation. */
  public static final Table<Pointer> KEY_QUEUES = table('J', Pointer.class, Kept.ALL);

  /** Hash of user and conversation, negated number: the task and generation of each turn. */
  public static final Table<Pointer> CONVERSATIONS = table('j', Pointer.class, Kept.NONE);

  /** Time, task id: one for each task that has not ended. */
  public static final Table<Pointer> ALARMS = table('C', Pointer.class, Kept.ALL);

  /** Kind, id: work that is done in slices, with its cursor. */
  public static final Table<Pointer> SWEEPS = table('S', Pointer.class, Kept.ALL);

  /** Task id, of one that was stopped before it arrived. */
  public static final Table<Ending> STOP_MARKS = table('X', Ending.class, Kept.ALL);

  /** Lane name. */
  public static final Table<LaneState> LANES = table('N', LaneState.class, Kept.ALL);

  /** Lane name, ticket: the task and call that wait. */
  public static final Table<Pointer> LANE_QUEUE = table('Y', Pointer.class, Kept.ALL);

  /** Time, ticket: a lane with a place that is taken by a call that was cut off. */
  public static final Table<Pointer> LANE_HOLDS = table('Z', Pointer.class, Kept.ALL);

  /** Model id, of one whose calls are paused. */
  public static final Table<Outage> OUTAGES = table('D', Outage.class, Kept.ALL);

  /** Model id, of one that has ever answered. */
  public static final Table<Pointer> ANSWERED = table('d', Pointer.class, Kept.NONE);

  /** Model id, negated priority, ticket: the tasks that are parked until it is back. */
  public static final Table<Pointer> MODEL_QUEUE = table('M', Pointer.class, Kept.ALL);

  /** Model id, of one that is back while tasks may still be parked on it. */
  public static final Table<Pointer> RECOVERED = table('R', Pointer.class, Kept.ALL);

  /** Expiry, approval id: the task and call of a pending approval. */
  public static final Table<Pointer> PENDING = table('V', Pointer.class, Kept.ALL);

  /** Task id, of one that is parked on a question to a person. */
  public static final Table<Pointer> QUESTIONS = table('I', Pointer.class, Kept.NONE);

  /** Approval id. */
  public static final Table<Approval> APPROVALS = table('v', Approval.class, Kept.NONE);

  /** Task id. */
  public static final Table<TaskState> TASKS = table('t', TaskState.class, Kept.RECENT);

  /** Task id. */
  public static final Table<Submit> REQUESTS = table('q', Submit.class, Kept.RECENT);

  /** Task id. */
  public static final Table<Progress> PROGRESS = table('p', Progress.class, Kept.NONE);

  /** Task id, generation. */
  public static final Table<Report> REPORTS = table('e', Report.class, Kept.NONE);

  /** Task id, number. */
  public static final Table<Message> MESSAGES = table('m', Message.class, Kept.NONE);

  /** Task id, call key. */
  public static final Table<Call> CALLS = table('c', Call.class, Kept.KEYS);

  /** Parent id, its incarnation, ticket. */
  public static final Table<Pointer> CHILDREN = table('k', Pointer.class, Kept.NONE);

  /** Parent id, its incarnation, number. */
  public static final Table<ChildResult> RESULTS = table('s', ChildResult.class, Kept.NONE);

  /** A ledger row, as RowClaim names it: the task that works on it, or last did. */
  public static final Table<Pointer> ROWS = table('w', Pointer.class, Kept.NONE);

  /** Run id. */
  public static final Table<RunState> RUNS = table('r', RunState.class, Kept.RECENT);

  /** Negated time of creation, run id: the newest run first. */
  public static final Table<Pointer> RUN_ORDER = table('n', Pointer.class, Kept.NONE);

  /** Run id, ticket: its tasks, each after its parent. One may since have moved to another run. */
  public static final Table<Pointer> MEMBERS = table('b', Pointer.class, Kept.NONE);

  /** An operator's command id. */
  public static final Table<Ack> RECEIPTS = table('a', Ack.class, Kept.NONE);

  /** Time, ticket: a record to drop, and its kind. */
  public static final Table<Pointer> EXPIRIES = table('x', Pointer.class, Kept.NONE);

  /** Time, kind, id: what finished then, and goes when its retention has passed. */
  public static final Table<Pointer> FINISHED = table('f', Pointer.class, Kept.NONE);

  /** Hash of a request, whose task was forgotten less than a week after its end. */
  public static final Table<Pointer> FORGOTTEN = table('o', Pointer.class, Kept.NONE);

  /** Hash of a name that a request gave its ledger. */
  public static final Table<Pointer> NAMED_LEDGERS = table('l', Pointer.class, Kept.NONE);

  /** The hash of a user who is being erased. */
  public static final Table<ErasureCursor> ERASURES = table('E', ErasureCursor.class, Kept.ALL);

  /** That hash, task id: the tasks that the erasure has found and not yet dropped. */
  public static final Table<Pointer> TO_ERASE = table('z', Pointer.class, Kept.NONE);

  private Tables() {}

  static List<Table<?>> every() {
    return EVERY;
  }

  private static <V extends SpecificRecord> Table<V> table(char tag, Class<V> type, Kept kept) {
    Table<V> table = new Table<>(tag, type, kept);
    EVERY.add(table);
    return table;
  }
}
