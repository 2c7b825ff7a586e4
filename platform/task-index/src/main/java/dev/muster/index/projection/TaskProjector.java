package dev.muster.index.projection;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.index.store.Causes;
import dev.muster.index.store.EntryStore;
import dev.muster.index.store.Facet;
import dev.muster.schemas.admission.Accepted;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Moved;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.RunForgotten;
import dev.muster.schemas.admission.Spawn;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.TaskForgotten;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.erasure.ErasedTask;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.index.Charge;
import dev.muster.schemas.index.CostAccount;
import dev.muster.schemas.index.IndexCheckpoint;
import dev.muster.schemas.index.IndexEntry;
import dev.muster.schemas.index.IndexedTask;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an entry for each task that the scheduler knows. It must be given a task's journal before
 * the decisions that followed it.
 */
public final class TaskProjector {
  private static final String TRIGGER_LABEL = "muster.trigger";
  private static final int SEARCHED_CHARACTERS = 16_000;
  private static final int PROBLEM_CHARACTERS = 4_000;

  private final EntryStore store;
  private final IndexCheckpoint progress;
  private final LongFunction<@Nullable Object> commands;

  /**
   * @param progress is kept up to date, and must be saved with the store's changes
   * @param commands gives the body of the command at an offset of admission, if that is still there
   */
  public TaskProjector(
      EntryStore store, IndexCheckpoint progress, LongFunction<@Nullable Object> commands) {
    this.store = store;
    this.progress = progress;
    this.commands = commands;
    progress.setErased(new HashMap<>(progress.getErased()));
    progress.setToConfirm(new ArrayList<>(progress.getToConfirm()));
  }

  public void apply(JournalEntry line) {
    if (!Charges.bearsOnCost(line)) {
      return;
    }
    String id = idOf(line.getRef());
    // What a lost worker writes after its task was forgotten must not start an account anew.
    boolean isNew = line.getRef().getIncarnation() >= progress.getAdmitted();
    Optional<IndexEntry> entry = store.get(id);
    if (entry.isPresent() || isNew) {
      IndexEntry charged = entry.orElseGet(TaskProjector::blank);
      Charges.read(charged, line);
      store.put(id, charged);
    }
  }

  /** {@code place} is the event's offset in its topic. */
  public void apply(Event event, long place) {
    progress.setAdmitted(Math.max(progress.getAdmitted(), event.getOffset()));
    switch (event.getBody()) {
      case Accepted accepted -> accept(event, accepted, place);
      case Dispatch dispatch -> dispatch(event, dispatch, place);
      case Moved moved -> update(event, task -> move(task, moved.getPhase()));
      case Report report -> update(event, task -> end(task, report));
      case Ack ack when event.getTo() != null && ack.getRefusal() == null -> chargeReported(event);
      case TaskForgotten task ->
          forget(idOf(requireNonNull(event.getTaskId()), task.getIncarnation()));
      case RunForgotten run -> forgetAll(Facet.RUN, requireNonNull(event.getRunId()));
      case Erased erased -> erased.getTasks().forEach(task -> erase(erased.getErasureId(), task));
      case Erasure erasure -> {
        countErased(erasure.getId(), forgetAll(Facet.USER_HASH, erasure.getUserHash()));
        progress.getToConfirm().add(Long.toString(erasure.getId()));
      }
      default -> {}
    }
  }

  private void accept(Event event, Accepted accepted, long place) {
    String taskId = requireNonNull(event.getTaskId());
    // An earlier release forgot the tasks of a run that went on without saying so.
    forgetAll(Facet.TASK, taskId);
    IndexEntry entry =
        open(event, event.getOffset(), accepted.getAgent(), accepted.getParentId(), place);
    Stream<Submit> offered =
        switch (commands.apply(event.getOffset())) {
          case Submit submit -> Stream.of(submit);
          case Spawn spawn -> spawn.getChildren().stream();
          case null, default -> Stream.empty();
        };
    offered
        .map(Submit::getRequest)
        .filter(request -> request.getTaskId().equals(taskId))
        .findFirst()
        .ifPresent(request -> describe(entry, request));
    store.put(idOf(taskId, event.getOffset()), entry);
  }

  /** A dispatch says all about a task, so it makes up for a beginning that the topics have lost. */
  private void dispatch(Event event, Dispatch dispatch, long place) {
    TaskRequest request = dispatch.getRequest();
    AttemptRef ref = dispatch.getRef();
    IndexEntry entry =
        store
            .get(idOf(ref))
            .filter(known -> known.getTask() != null)
            .orElseGet(
                () ->
                    open(
                        event,
                        ref.getIncarnation(),
                        request.getAgent(),
                        dispatch.getParentId(),
                        place));
    IndexedTask task = requireNonNull(entry.getTask());
    move(task, Phase.RUNNING);
    task.setGeneration(dispatch.getGeneration());
    task.setParentId(dispatch.getParentId());
    task.setUser(request.getUser());
    describe(entry, request);
    store.put(idOf(ref), entry);
  }

  private IndexEntry open(
      Event event, long incarnation, String agent, @Nullable String parentId, long place) {
    String taskId = requireNonNull(event.getTaskId());
    IndexEntry entry = store.get(idOf(taskId, incarnation)).orElseGet(TaskProjector::blank);
    var task = new IndexedTask();
    task.setTaskId(taskId);
    task.setRunId(requireNonNull(event.getRunId()));
    task.setParentId(parentId);
    task.setAgent(agent);
    task.setLabels(Map.of());
    task.setGoal("");
    task.setSummary("");
    task.setState(Phase.QUEUED);
    task.setIncarnation(incarnation);
    task.setGeneration(1);
    task.setAcceptedAt(Instant.ofEpochMilli(event.getTimeMs()));
    entry.setTask(task);
    entry.setPlace(place);
    CostAccount account = entry.getAccount();
    account.setAgent(agent);
    if (parentId != null) {
      for (IndexEntry parent : store.find(Facet.TASK, parentId).values()) {
        task.setUser(requireNonNull(parent.getTask()).getUser());
        account.setLabels(parent.getAccount().getLabels());
      }
    }
    return entry;
  }

  private static void describe(IndexEntry entry, TaskRequest request) {
    IndexedTask task = requireNonNull(entry.getTask());
    task.setGoal(Texts.brief(request.getGoal(), SEARCHED_CHARACTERS));
    task.setKey(request.getKey());
    task.setLabels(request.getLabels());
    if (task.getParentId() == null) {
      task.setUser(request.getUser());
    }
    CostAccount account = entry.getAccount();
    Map<String, String> labels = new HashMap<>(account.getLabels());
    labels.putAll(request.getLabels());
    account.setLabels(labels);
    account.setTrigger(labels.getOrDefault(TRIGGER_LABEL, ""));
    account.setUser(requireNonNullElse(task.getUser(), ""));
  }

  private void update(Event event, Consumer<IndexedTask> change) {
    store
        .find(Facet.TASK, requireNonNull(event.getTaskId()))
        .forEach(
            (id, entry) -> {
              IndexedTask task = requireNonNull(entry.getTask());
              // A batch takes over the task of a row from an earlier one.
              task.setRunId(requireNonNull(event.getRunId()));
              change.accept(task);
              store.put(id, entry);
            });
  }

  private static void move(IndexedTask task, Phase phase) {
    if (phase == Phase.ENDED) {
      return;
    }
    if (task.getState() == Phase.ENDED) {
      task.setGeneration(task.getGeneration() + 1);
      task.setStatus(null);
      task.setReason(null);
      task.setSummary("");
      task.setProblem(null);
      task.setCause(null);
      task.setEndedAt(null);
    }
    task.setState(phase == Phase.HELD ? Phase.QUEUED : phase);
  }

  private static void end(IndexedTask task, Report report) {
    task.setState(Phase.ENDED);
    task.setStatus(report.getStatus());
    task.setReason(report.getReason());
    task.setGeneration(report.getGeneration());
    task.setEndedAt(report.getEndedAt());
    task.setSummary(Texts.brief(report.getSummary(), SEARCHED_CHARACTERS));
    if (report.getStatus() != Status.SUCCEEDED) {
      task.setProblem(Texts.brief(Problems.of(report), PROBLEM_CHARACTERS));
      task.setCause(Causes.id(task));
    }
  }

  private void chargeReported(Event event) {
    if (commands.apply(event.getOffset()) instanceof EndAttempt end
        && Charges.isAny(end.getUsage())) {
      String id = idOf(end.getRef());
      store
          .get(id)
          .filter(entry -> Charges.read(entry, end, event.getTimeMs()))
          .ifPresent(entry -> store.put(id, entry));
    }
  }

  private void erase(long erasure, ErasedTask task) {
    countErased(erasure, forget(idOfHash(task.getIdHash(), task.getIncarnation())) ? 1 : 0);
  }

  private void countErased(long erasure, long tasks) {
    progress.getErased().merge(Long.toString(erasure), tasks, Long::sum);
  }

  private int forgetAll(Facet facet, String value) {
    var ids = store.find(facet, value).keySet();
    ids.forEach(this::forget);
    return ids.size();
  }

  /** Deletes an entry. Its costs join those of like tasks, with nothing that a user wrote. */
  private boolean forget(String id) {
    Optional<CostAccount> own = store.get(id).map(IndexEntry::getAccount);
    if (own.isPresent()) {
      store.put(id, null);
      own.filter(account -> !account.getCharges().isEmpty()).ifPresent(this::pool);
    }
    return own.isPresent();
  }

  /**
   * Only tasks with charges in the same groups share an account, so that each group's count holds.
   */
  private void pool(CostAccount own) {
    List<String> buckets =
        own.getCharges().stream()
            .map(charge -> Charges.bucketOf(charge, Charges.HOUR))
            .distinct()
            .sorted()
            .toList();
    String id = Hashes.sha256(own.getAgent() + "\n" + own.getTrigger() + "\n" + buckets);
    Optional<CostAccount> pooled = store.get(id).map(IndexEntry::getAccount);
    List<Charge> charges = new ArrayList<>(own.getCharges());
    pooled.ifPresent(account -> charges.addAll(account.getCharges()));
    long tasks = pooled.map(CostAccount::getTasks).orElse(0L) + 1;
    IndexEntry entry = blank();
    entry.setAccount(
        new CostAccount(
            tasks,
            own.getAgent(),
            own.getTrigger(),
            "",
            Map.of(),
            Charges.merged(charges, Charges.HOUR)));
    store.put(id, entry);
  }

  private static IndexEntry blank() {
    var entry = new IndexEntry();
    entry.setAccount(new CostAccount(1L, "", "", "", Map.of(), List.of()));
    return entry;
  }

  private static String idOf(AttemptRef ref) {
    return idOf(ref.getTaskId(), ref.getIncarnation());
  }

  /** A hash, since a changelog keeps the key of a deleted value for a while. */
  private static String idOf(String taskId, long incarnation) {
    return idOfHash(Hashes.sha256(taskId), incarnation);
  }

  private static String idOfHash(String idHash, long incarnation) {
    return incarnation + "-" + idHash.substring(0, 16);
  }
}
