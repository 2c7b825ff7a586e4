package dev.muster.runtime.attempt;

import dev.muster.runtime.step.Backend;
import dev.muster.runtime.step.JournalledContext;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Arrivals;
import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.CallOutcome;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.ChildResult;
import dev.muster.schemas.admission.Message;
import dev.muster.schemas.admission.Permit;
import dev.muster.schemas.admission.ReleasePermit;
import dev.muster.schemas.admission.Spawn;
import dev.muster.schemas.admission.Spend;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Usage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for the stack when a task runs alone in this process. It has no lanes, and starts no
 * children. Approvals, results and messages come from whoever runs the task.
 */
public class LocalBackend implements Backend {
  private final List<JournalEntry> journal = Collections.synchronizedList(new ArrayList<>());
  private final List<Spawn> spawns = new CopyOnWriteArrayList<>();
  private final List<ChildResult> results = new CopyOnWriteArrayList<>();
  private final List<Message> messages = new CopyOnWriteArrayList<>();
  private final Map<String, Permit.Builder> answers = new ConcurrentHashMap<>();
  private final Set<String> unreleased = ConcurrentHashMap.newKeySet();

  private final LocalModels models = new LocalModels();

  /** Every entry so far. */
  public List<JournalEntry> journal() {
    return List.copyOf(journal);
  }

  public List<Spawn> spawns() {
    return List.copyOf(spawns);
  }

  public void send(String text) {
    messages.add(new Message(messages.size() + 1L, text, null));
  }

  /** Delivers a child's report, and charges its usage. */
  public void deliver(Report report) {
    Usage used = report.getUsage();
    var charged =
        new Spend(used.getTokens(), used.getCostMicros(), used.getSteps(), used.getToolCalls());
    results.add(
        new ChildResult(
            results.size() + 1L, report.getTaskId(), report.getGeneration(), charged, report));
  }

  /**
   * Answers for a person: GRANTED, DENIED or EXPIRED for an approval, HAPPENED or GRANTED for a
   * doubt.
   */
  public void answer(String callKey, CallState state, @Nullable String result) {
    unreleased.remove(callKey);
    answers.put(callKey, Permit.newBuilder().setState(state).setResult(result));
  }

  Arrivals arrivals() {
    long started =
        spawns.stream().flatMap(spawn -> spawn.getChildren().stream()).distinct().count()
            + spawns.stream().flatMap(spawn -> spawn.getResume().stream()).distinct().count();
    return new Arrivals(
        (long) results.size(), Math.max(0, started - results.size()), (long) messages.size(), null);
  }

  /** As the scheduler does when an attempt confirms its end. */
  void releaseWholeAttempt() {
    unreleased.remove(JournalledContext.WHOLE_ATTEMPT);
  }

  @Override
  public Future<?> append(JournalEntry entry) {
    journal.add(entry);
    return CompletableFuture.completedFuture(entry);
  }

  @Override
  public List<JournalEntry> open(JournalEntry started) {
    List<JournalEntry> earlier = journal();
    journal.add(started);
    models.openProbes();
    return earlier;
  }

  @Override
  public BlockingQueue<Permit> ask(AskPermit.Builder ask) {
    String key = ask.getCallKey();
    CallState unanswered =
        ask.getApprovalMs() == null ? CallState.GRANTED : CallState.AWAITING_APPROVAL;
    Permit.Builder permit =
        unreleased.contains(key)
            ? Permit.newBuilder().setState(CallState.OUTCOME_UNKNOWN)
            : answers.getOrDefault(key, Permit.newBuilder().setState(unanswered));
    Long read = ask.getMessagesRead();
    if (permit.getState() == CallState.GRANTED
        && ask.getApprovalMs() != null
        && read != null
        && read < messages.size()) {
      permit = Permit.newBuilder().setState(CallState.DEFERRED);
    }
    if (permit.getState() == CallState.GRANTED && ask.getUnrepeatable()) {
      unreleased.add(key);
    }
    return new LinkedBlockingQueue<>(
        List.of(permit.setRef(ref()).setCallKey(key).setBeat(0).build()));
  }

  @Override
  public Future<Ack> release(ReleasePermit.Builder release) {
    if (release.getOutcome() != CallOutcome.UNKNOWN) {
      unreleased.remove(release.getCallKey());
    }
    return CompletableFuture.completedFuture(Ack.newBuilder().build());
  }

  @Override
  public Future<Ack> spawn(Spawn.Builder spawn) {
    spawns.add(spawn.setWorkerId("").setRef(ref()).build());
    return CompletableFuture.completedFuture(Ack.newBuilder().build());
  }

  @Override
  public LocalModels models() {
    return models;
  }

  @Override
  public void awaitLease() {}

  @Override
  public List<ChildResult> results(long after) {
    return results.stream().skip(after).toList();
  }

  @Override
  public List<Message> messages(long after) {
    return messages.stream().skip(after).toList();
  }

  private AttemptRef ref() {
    return journal.getLast().getRef();
  }
}
