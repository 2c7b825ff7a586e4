package dev.muster.worker.connection;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.runtime.attempt.Attempt;
import dev.muster.runtime.ledger.LedgerLink;
import dev.muster.runtime.memory.MemoryLink;
import dev.muster.runtime.step.AttemptAbort;
import dev.muster.runtime.step.Backend;
import dev.muster.runtime.step.Checkpoints;
import dev.muster.runtime.step.Control;
import dev.muster.runtime.step.ModelLink;
import dev.muster.runtime.step.WorkerResources;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.ChildResult;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Holding;
import dev.muster.schemas.admission.Message;
import dev.muster.schemas.admission.Permit;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.admission.ReleasePermit;
import dev.muster.schemas.admission.Spawn;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.JournalPage;
import dev.muster.schemas.journal.ReplyDelta;
import dev.muster.schemas.journal.Started;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Turn;
import dev.muster.schemas.wire.AvroBinary;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** An attempt that this worker holds, and its way to the scheduler and the journal. */
final class HeldAttempt implements Backend {
  private final String workerId;
  private final AttemptRef ref;
  private final PendingCommands outbox;
  private final Lease lease;
  private final Transport transport;
  private final ModelLink models;
  private final Untimed untimed = new Untimed(this::control);
  private final WorkerResources resources;
  private final Attempt attempt;
  private final Map<String, PermitAnswers> permits = new ConcurrentHashMap<>();
  private @Nullable Progress progressSent;

  HeldAttempt(
      String workerId,
      Dispatch dispatch,
      WorkerResources resources,
      PendingCommands outbox,
      Lease lease,
      PausedModels paused,
      Transport transport) {
    this.workerId = workerId;
    this.ref = dispatch.getRef();
    this.resources = resources;
    this.outbox = outbox;
    this.lease = lease;
    this.transport = transport;
    this.models = paused.linkFor(ref);
    this.attempt =
        new Attempt(dispatch, resources.with(untimed.artifacts(resources.artifacts())), this);
  }

  Attempt attempt() {
    return attempt;
  }

  boolean uses(WorkerResources those) {
    return resources.equals(those);
  }

  Control control() {
    return attempt.control();
  }

  /** Progress goes along if it has changed and fits; otherwise it waits for a later heartbeat. */
  Holding holding(int roomBytes) {
    Progress progress = control().progress();
    boolean due =
        progress != null
            && !progress.equals(progressSent)
            && AvroBinary.sizeOf(progress) <= roomBytes;
    if (due) {
      progressSent = progress;
    }
    return new Holding(ref, control().usage(), due ? progress : null, control().hasLocalEffects());
  }

  void deliver(Permit permit, long offset) {
    PermitAnswers answers = permits.get(permit.getCallKey());
    if (answers != null) {
      answers.add(permit, offset);
    }
  }

  @Override
  public Future<?> append(JournalEntry entry) {
    return transport.append(entry);
  }

  @Override
  public void flush() {
    transport.flush();
  }

  @Override
  public List<JournalEntry> open(JournalEntry started)
      throws InterruptedException, ExecutionException {
    Future<Position> place = transport.append(started);
    if (ref.getAttempt() == 1) {
      return List.of();
    }
    flush();
    String path =
        Urls.with(
            place.get().addTo(Route.TASK_JOURNAL.path(ref.getTaskId())),
            "incarnation",
            ref.getIncarnation(),
            "limit",
            1000);
    List<JournalEntry> entries = readJournal(Urls.with(path, "from", "checkpoint"));
    int generation = ((Started) started.getBody()).getDispatch().getGeneration();
    return !entries.isEmpty() && Checkpoints.isOutdated(entries.getFirst(), generation)
        ? readJournal(path)
        : entries;
  }

  private List<JournalEntry> readJournal(String path) throws InterruptedException {
    var entries = new ArrayList<JournalEntry>();
    for (String after = ""; after != null; ) {
      JournalPage page =
          PlainJson.fromReply(
              transport.read(Urls.with(path, "after", after), reply -> true), JournalPage.class);
      entries.addAll(page.getEntries());
      after = page.getNext();
    }
    return entries;
  }

  @Override
  public BlockingQueue<Permit> ask(AskPermit.Builder ask)
      throws InterruptedException, ExecutionException {
    var answers = new PermitAnswers();
    permits.put(ask.getCallKey(), answers);
    Event answer = outbox.send(ask.setWorkerId(workerId).setRef(ref).build()).get();
    Ack ack = (Ack) answer.getBody();
    if (ack.getRefusal() != null) {
      throw AttemptAbort.failed(
          ErrorClass.CONFIGURATION,
          "The scheduler refused a call of " + ask.getTool() + ": " + ack.getMessage());
    }
    return answers.from(answer.getOffset());
  }

  @Override
  public Future<Ack> release(ReleasePermit.Builder release) {
    permits.remove(release.getCallKey());
    return outbox.ask(release.setWorkerId(workerId).setRef(ref).build());
  }

  @Override
  public Future<Ack> spawn(Spawn.Builder spawn) {
    return outbox.ask(spawn.setWorkerId(workerId).setRef(ref).build());
  }

  @Override
  public void show(ReplyDelta delta) {
    transport.show(delta);
  }

  @Override
  public LedgerLink ledger() {
    return untimed.ledger(transport.ledger());
  }

  @Override
  public MemoryLink memory() {
    return untimed.memory(transport.memory());
  }

  @Override
  public ModelLink models() {
    return models;
  }

  @Override
  public void awaitLease() throws InterruptedException {
    lease.await();
  }

  @Override
  public List<ChildResult> results(long after) throws InterruptedException {
    return arrivals(Route.RESULTS, "results", after, 1_000, ChildResult.class);
  }

  @Override
  public List<Message> messages(long after) throws InterruptedException {
    return arrivals(Route.MESSAGES, "messages", after, 100, Message.class);
  }

  @Override
  public List<Turn> turns() {
    return control().offTheClock(() -> TurnReader.read(transport, ref));
  }

  private <T extends SpecificRecord> List<T> arrivals(
      Route route, String name, long after, int limit, Class<T> type) throws InterruptedException {
    String path = Urls.with(route.path(ref.getTaskId()), "after", after, "limit", limit);
    JsonNode page = transport.read(path, reply -> !reply.path(name).isEmpty());
    return page.path(name).valueStream().map(item -> PlainJson.fromReply(item, type)).toList();
  }

  /** Passes on only answers to the latest request, since a grant for an earlier try is spent. */
  private static final class PermitAnswers {
    private final BlockingQueue<Permit> queue = new LinkedBlockingQueue<>();
    private final TreeMap<Long, Permit> early = new TreeMap<>();
    private boolean open;

    synchronized void add(Permit permit, long offset) {
      if (open) {
        queue.add(permit);
      } else {
        early.put(offset, permit);
      }
    }

    synchronized BlockingQueue<Permit> from(long offset) {
      queue.addAll(early.tailMap(offset).values());
      open = true;
      return queue;
    }
  }
}
