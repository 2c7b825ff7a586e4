package dev.muster.scheduler.admission;

import dev.muster.kit.store.Key;
import dev.muster.scheduler.admission.state.Row;
import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.common.ArtifactIds;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.Erase;
import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.erasure.ErasedTask;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.ErasureCursor;
import dev.muster.schemas.erasure.PartErased;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.wire.AvroBinary;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/**
 * Erases a user's tasks. The command closes the gate to them at once. Ticks then find them, wait
 * until they have ended, and drop them, each tick a slice from a stored cursor.
 */
final class Erasures {
  /** Their order is stored. */
  private enum Pass {
    FIND,
    AWAIT,
    APPROVALS,
    MEMBERS,
    DROP,
    FINISHED_RUNS,
    EXPIRING_RUNS
  }

  private static final Pattern HASH = Pattern.compile("[0-9a-f]{64}");
  private static final int PAGE = 512;
  private static final int IDS_PER_EVENT = 2_000;

  private final CommandContext context;
  private final ErasureCursor cursor;
  private final String user;

  private Erasures(CommandContext context, ErasureCursor cursor) {
    this.context = context;
    this.cursor = cursor;
    this.user = cursor.getErasure().getUserHash();
  }

  static String begin(CommandContext context, Erase erase, @Nullable String principal) {
    String user = erase.getUserHash();
    if (!HASH.matcher(user).matches()) {
      throw AdmissionRefusal.invalid("user_hash must be a SHA-256, as 64 lower-case hex digits");
    }
    if (context.draft.get(Tables.ERASURES.key(user)) == null) {
      Instant now = Instant.ofEpochMilli(context.now());
      var erasure = new Erasure(context.offset, user, principal, now, context.offset, now, null);
      context.draft.put(
          Tables.ERASURES.key(user), ErasureCursor.newBuilder().setErasure(erasure).build());
    }
    return "erasing the user";
  }

  /** Refuses a new root, so that an erasure ends however many the user sends. */
  static void checkRequest(CommandContext context, TaskRequest request) {
    if (erasedUser(context, request) != null) {
      throw AdmissionRefusal.wrongState("its user is being erased; submit it again afterwards");
    }
  }

  /** Lists a child that arrives during the erasure, whose search may have passed its id. */
  static void noteNew(CommandContext context, TaskRequest request) {
    String user = erasedUser(context, request);
    if (user != null) {
      list(context, user, request.getTaskId());
    }
  }

  static @Nullable Ending closedBy(CommandContext context, TaskState task) {
    return anyUnderWay(context) && erasedUser(context, context.requestOf(task).getRequest()) != null
        ? ending()
        : null;
  }

  /** Whether a tick would get an erasure any further. */
  static boolean anyDue(CommandContext context) {
    return next(context) != null;
  }

  static void tick(CommandContext context) {
    Erasures next = next(context);
    if (next != null) {
      context.isolate("the erasure", Long.toString(next.cursor.getErasure().getId()), next::slice);
    }
  }

  private static @Nullable Erasures next(CommandContext context) {
    for (ErasureCursor cursor : context.draft.values(Tables.ERASURES.all())) {
      var erasure = new Erasures(context, cursor);
      if (!erasure.isWaiting()) {
        return erasure;
      }
    }
    return null;
  }

  private boolean isWaiting() {
    if (Pass.values()[cursor.getPass()] != Pass.AWAIT) {
      return false;
    }
    List<Row<Pointer>> first = rest(Tables.TO_ERASE.key(user), 1);
    return !first.isEmpty() && !hasEnded(first.getFirst());
  }

  private void slice() {
    boolean over =
        switch (Pass.values()[cursor.getPass()]) {
          case FIND -> visit(Tables.REQUESTS.all(), row -> find(row.value().getRequest()));
          case AWAIT -> visit(Tables.TO_ERASE.key(user), this::hasEnded);
          case APPROVALS ->
              visit(Tables.APPROVALS.all(), row -> deleteIfOf(row.value().getTaskId(), row));
          case MEMBERS -> visit(Tables.MEMBERS.all(), row -> deleteIfOf(row.value().getId(), row));
          case DROP -> visit(Tables.TO_ERASE.key(user), this::drop);
          case FINISHED_RUNS -> visit(Tables.FINISHED.all(), this::deleteIfRunIsGone);
          case EXPIRING_RUNS -> visit(Tables.EXPIRIES.all(), this::deleteIfRunIsGone);
        };
    cursor.setPass(cursor.getPass() + (over ? 1 : 0));
    if (cursor.getPass() < Pass.values().length) {
      context.draft.put(Tables.ERASURES.key(user), cursor);
      return;
    }
    context.draft.delete(Tables.ERASURES.key(user));
    Erasure erasure = cursor.getErasure();
    erasure.setOffset(context.offset);
    erasure.setAt(Instant.ofEpochMilli(context.now()));
    Workers.running(context).stream()
        .flatMap(task -> Stream.ofNullable(task.getDispatchedMs()))
        .min(Long::compare)
        .ifPresent(since -> erasure.setRunningSince(Instant.ofEpochMilli(since)));
    context.emit(new PartErased(erasure.getId(), "scheduler", 0, cursor.getRemoved()));
    context.emit(erasure);
  }

  /** Gives {@code step} the next rows until it answers false, and says whether none is left. */
  private <V extends SpecificRecord> boolean visit(RowKey<V> prefix, Predicate<Row<V>> step) {
    List<Row<V>> page = rest(prefix, PAGE + 1);
    for (int i = 0; i < page.size(); i++) {
      Row<V> row = page.get(i);
      // Half of the effort is left for the gate, as by a sweep.
      if (i == PAGE || (i > 0 && !context.isFresh()) || !step.test(row)) {
        cursor.setNext(ByteBuffer.wrap(row.key().raw().bytes()));
        return false;
      }
    }
    cursor.setNext(ByteBuffer.allocate(0));
    return true;
  }

  private <V extends SpecificRecord> List<Row<V>> rest(RowKey<V> prefix, int limit) {
    byte[] next = new byte[cursor.getNext().remaining()];
    cursor.getNext().duplicate().get(next);
    RowKey<V> from = next.length == 0 ? prefix : new RowKey<>(prefix.table(), Key.wrap(next));
    return context.draft.scan(from, prefix.end(), limit);
  }

  private boolean find(TaskRequest request) {
    if (request.getUser() != null && Hashes.sha256(request.getUser()).equals(user)) {
      context.spend();
      list(context, user, request.getTaskId());
      Endings.cancel(context, context.task(request.getTaskId()), ending());
    }
    return true;
  }

  private boolean hasEnded(Row<Pointer> listed) {
    TaskState task = taskOf(listed);
    return task == null || task.getPhase() == Phase.ENDED;
  }

  /** Null if retention was first, and also if another user has since taken the id. */
  private @Nullable TaskState taskOf(Row<Pointer> listed) {
    TaskState task = context.findTask(listed.value().getId());
    return task != null && user.equals(erasedUser(context, context.requestOf(task).getRequest()))
        ? task
        : null;
  }

  private boolean deleteIfOf(String taskId, Row<?> row) {
    if (context.draft.get(Tables.TO_ERASE.key(user).and(taskId)) != null) {
      context.draft.delete(row.key());
    }
    return true;
  }

  /** A run's timer holds its id, which by default is a task's. */
  private boolean deleteIfRunIsGone(Row<Pointer> timer) {
    if (timer.value().getDetail().equals(Retention.Kind.RUN.name())
        && context.draft.get(Tables.RUNS.key(timer.value().getId())) == null) {
      context.draft.delete(timer.key());
    }
    return true;
  }

  private boolean drop(Row<Pointer> listed) {
    TaskState task = taskOf(listed);
    context.spend();
    if (task != null) {
      if (task.getPhase() != Phase.ENDED || !Retention.dropBrood(context, task)) {
        return false;
      }
      // Another user's batch may have taken the task over, and would wait for it.
      TaskState parent = context.parentOf(task);
      if (parent != null && closedBy(context, parent) == null) {
        Resumes.forgoRevival(context, task);
      }
      announce(task);
      Sweeps.cancelOf(context, task);
      RunState run = context.runOf(task);
      Retention.forget(context, run, task);
      if (run.getTasks() == 0 && (run.getRunId().equals(task.getTaskId()) || !mustStay(run))) {
        Retention.dropRun(context, run);
      }
      cursor.setRemoved(cursor.getRemoved() + 1);
    }
    context.draft.delete(listed.key());
    return true;
  }

  /**
   * A stop of a run that others may use still holds. An old run may have had others' tasks, whose
   * cells are in its ledger until retention drops the run.
   */
  private boolean mustStay(RunState run) {
    return run.getStopped()
        || run.getCreatedMs() + FinishedWork.retentionMs(context) <= context.now();
  }

  private void announce(TaskState task) {
    String id = task.getTaskId();
    Set<String> named = new TreeSet<>();
    for (RowKey<?> rows :
        List.of(
            Tables.REQUESTS.key(id),
            Tables.PROGRESS.key(id),
            Tables.REPORTS.key(id),
            Tables.MESSAGES.key(id),
            Tables.CALLS.key(id))) {
      context.draft.values(rows).forEach(value -> named.addAll(ArtifactIds.in(bytesOf(value))));
    }
    var mark = new ErasedTask(Hashes.sha256(id), task.getIncarnation(), task.getInputHash());
    List<String> ids = List.copyOf(named);
    int from = 0;
    do {
      List<String> some = ids.subList(from, Math.min(ids.size(), from + IDS_PER_EVENT));
      context.emit(new Erased(cursor.getErasure().getId(), List.of(mark), some)).setTaskId(id);
      from += IDS_PER_EVENT;
    } while (from < ids.size());
  }

  @SuppressWarnings("unchecked")
  private static <V extends SpecificRecord> byte[] bytesOf(V value) {
    return AvroBinary.of((Class<V>) value.getClass()).write(value);
  }

  private static boolean anyUnderWay(CommandContext context) {
    return context.draft.first(Tables.ERASURES.all()) != null;
  }

  /** The hash of the request's user, if they are being erased. */
  private static @Nullable String erasedUser(CommandContext context, TaskRequest request) {
    if (request.getUser() == null || !anyUnderWay(context)) {
      return null;
    }
    String user = Hashes.sha256(request.getUser());
    return context.draft.get(Tables.ERASURES.key(user)) == null ? null : user;
  }

  private static void list(CommandContext context, String user, String taskId) {
    context.draft.put(Tables.TO_ERASE.key(user).and(taskId), Records.pointer(taskId));
  }

  private static Ending ending() {
    return new Ending(Reason.STOPPED, "its user is being erased", false);
  }
}
