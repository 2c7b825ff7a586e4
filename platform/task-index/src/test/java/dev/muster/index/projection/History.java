package dev.muster.index.projection;

import dev.muster.schemas.admission.Accepted;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Address;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.Arrivals;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Pause;
import dev.muster.schemas.admission.Spawn;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.Tick;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.Payload;
import dev.muster.schemas.journal.Planned;
import dev.muster.schemas.journal.Started;
import dev.muster.schemas.journal.StepHead;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Usage;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Makes the records that the scheduler and the workers would write. A token costs 3 micros. */
public abstract class History {
  public long nowMs = Instant.parse("2026-03-01T10:00:00Z").toEpochMilli();

  private final Map<String, Dispatch> dispatches = new HashMap<>();
  private int sequence;

  /** Returns the command's offset. */
  protected abstract long admit(Object command);

  protected abstract void decide(Event event);

  protected abstract void journal(JournalEntry entry);

  public static TaskRequest.Builder request(String id, String agent) {
    return TaskRequest.newBuilder().setTaskId(id).setAgent(agent).setGoal("Work.");
  }

  public static Usage used(long tokens) {
    return Usage.newBuilder().setTokens(tokens).setCostMicros(3 * tokens).build();
  }

  public void submit(TaskRequest.Builder request) {
    Submit submit = offer(request);
    accept(admit(submit), submit.getRequest(), null);
  }

  public void spawn(String parent, TaskRequest.Builder child) {
    Submit submit = offer(child.setRunId(dispatch(parent).getRequest().getRunId()));
    var spawn = Spawn.newBuilder().setWorkerId("w").setRef(ref(parent)).setUsage(used(0));
    accept(admit(spawn.setChildren(List.of(submit)).build()), submit.getRequest(), parent);
  }

  private static Submit offer(TaskRequest.Builder request) {
    if (request.getRunId() == null) {
      request.setRunId(request.getTaskId());
    }
    return Submit.newBuilder().setRequest(request.build()).setInputHash("").build();
  }

  private void accept(long offset, TaskRequest request, @Nullable String parent) {
    String id = request.getTaskId();
    dispatches.put(
        id,
        Dispatch.newBuilder()
            .setRef(new AttemptRef(id, offset, 0))
            .setGeneration(1)
            .setRequest(request)
            .setInputHash("")
            .setParentId(parent)
            .setAllowance(Allowance.newBuilder().build())
            .setUsage(used(0))
            .setDeadlineMs(0)
            .setArrivals(Arrivals.newBuilder().build())
            .build());
    decide(event(offset, id, new Accepted(request.getAgent(), parent, "", null)));
  }

  /** Begins the next attempt, of a task that is known to have used so many tokens. */
  public void start(String id, long tokens) {
    dispatchOnly(id, tokens);
    write(id, 0, new Started(dispatch(id), Map.of()));
  }

  public void dispatchOnly(String id, long tokens) {
    var ref = new AttemptRef(id, ref(id).getIncarnation(), ref(id).getAttempt() + 1);
    dispatches.put(
        id, Dispatch.newBuilder(dispatch(id)).setRef(ref).setUsage(used(tokens)).build());
    emit(id, dispatch(id));
  }

  public void plan(String id, int step, @Nullable String model, long totalTokens) {
    write(id, totalTokens, new Planned(head(step), model, true));
  }

  public void commit(String id, int step, long tokens, long totalTokens) {
    var done = Committed.newBuilder().setStep(head(step)).setResult(new Payload("1", null));
    write(id, totalTokens, done.setCost(used(tokens)).build());
  }

  /** A call whose worst case is 1,000 tokens. */
  public void call(String id, int step, String model, long tokensBefore, long tokens) {
    plan(id, step, model, tokensBefore + 1_000);
    commit(id, step, tokens, tokensBefore + tokens);
  }

  public void write(String id, long totalTokens, Object body) {
    journal(
        new JournalEntry(
            ref(id), ++sequence, Instant.ofEpochMilli(nowMs), used(totalTokens), body));
  }

  public void endAttempt(String id, long totalTokens) {
    var end = EndAttempt.newBuilder().setWorkerId("w").setRef(ref(id)).setInputHash("");
    long offset = admit(end.setUsage(used(totalTokens)).setOutcome(new Pause()).build());
    var ack = Event.newBuilder(event(offset, null, new Ack("end", null, "")));
    decide(ack.setTo(new Address("w", 0, 0L)).build());
  }

  public void succeed(String id, String summary) {
    report(id, Report.newBuilder().setStatus(Status.SUCCEEDED).setSummary(summary));
  }

  public void fail(String id, String message) {
    var error = new TaskError(ErrorClass.SEMANTIC, message);
    report(
        id, Report.newBuilder().setStatus(Status.FAILED).setReason(Reason.ERROR).setError(error));
  }

  public void report(String id, Report.Builder report) {
    emit(id, report.setEndedAt(Instant.ofEpochMilli(nowMs)).build());
  }

  public void emit(@Nullable String id, Object body) {
    decide(event(admit(new Tick()), id, body));
  }

  /** Frees what is kept here of a task that nothing more will be written of. */
  public void drop(String id) {
    dispatches.remove(id);
  }

  public AttemptRef ref(String id) {
    return dispatch(id).getRef();
  }

  private Dispatch dispatch(String id) {
    return Objects.requireNonNull(dispatches.get(id));
  }

  private Event event(long offset, @Nullable String id, Object body) {
    String run = id == null ? null : dispatch(id).getRequest().getRunId();
    return Event.newBuilder()
        .setOffset(offset)
        .setIndex(0)
        .setTimeMs(nowMs)
        .setTaskId(id)
        .setRunId(run)
        .setBody(body)
        .build();
  }

  private static StepHead head(int step) {
    return new StepHead(
        step, StepKind.METERED, "model", new Payload("{\"model\":\"asked\"}", null));
  }
}
