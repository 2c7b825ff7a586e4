package dev.muster.scheduler.topology;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.kit.streams.Outbox;
import dev.muster.schemas.admission.Accepted;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Address;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Fenced;
import dev.muster.schemas.admission.Heartbeat;
import dev.muster.schemas.admission.Nudge;
import dev.muster.schemas.admission.Pong;
import dev.muster.schemas.admission.Repeated;
import dev.muster.schemas.admission.RunForgotten;
import dev.muster.schemas.admission.TaskForgotten;
import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.ErasureEntry;
import dev.muster.schemas.erasure.PartErased;
import dev.muster.schemas.journal.Fence;
import dev.muster.schemas.journal.Forget;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.ledger.Author;
import dev.muster.schemas.ledger.DropLedger;
import dev.muster.schemas.ledger.FenceAttempt;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.rows.RowLabels;
import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Topic;
import java.time.Instant;
import java.util.List;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.jspecify.annotations.Nullable;

/** Which topics an event goes to, and under which keys. */
final class EventRouting {
  static final List<Topic<?>> OUTPUTS =
      List.of(
          Topic.DECISIONS,
          Topic.SNAPSHOTS,
          Topic.DISPATCH,
          Topic.REPORTS,
          Topic.REJECTIONS,
          Topic.APPROVALS,
          Topic.ERASURES,
          Topic.JOURNAL,
          Topic.LEDGER_COMMANDS);

  private static final Header ROOT = new RecordHeader(Topic.KIND_HEADER, "root".getBytes(UTF_8));
  private static final Header CHILD = new RecordHeader(Topic.KIND_HEADER, "child".getBytes(UTF_8));

  private EventRouting() {}

  /** {@code cause} is null if it could not be read. */
  static void send(Event event, @Nullable Command cause, Outbox outbox) {
    if (answersIdleWorker(event, cause)) {
      outbox.sendRoutine(Topic.DECISIONS, null, event);
    } else {
      outbox.send(Topic.DECISIONS, keyOf(event), event);
    }
    Address to = event.getTo();
    if (to == null) {
      if (isAwaited(event)) {
        outbox.commitSoon();
      } else if (answersRequester(event)) {
        outbox.commitPromptly();
      }
    } else if (needsCommit(event, outbox)) {
      outbox.sendTo(Topic.DISPATCH, to.getPartition(), to.getWorkerId(), event);
    } else if (confirmsEnd(event, cause)) {
      outbox.sendAheadLazily(Topic.DISPATCH, to.getPartition(), to.getWorkerId(), event);
    } else {
      outbox.sendAhead(Topic.DISPATCH, to.getPartition(), to.getWorkerId(), event);
    }
    switch (event.getBody()) {
      case Report report -> report(report, outbox);
      case Rejection rejection -> outbox.send(Topic.REJECTIONS, rejection.getTaskId(), rejection);
      case Approval approval -> outbox.send(Topic.APPROVALS, approval.getTaskId(), approval);
      case Fenced fenced -> fence(fenced, event.getTimeMs(), outbox);
      case TaskForgotten task -> dropTask(event, task, outbox);
      case RunForgotten run when run.getDropsLedger() ->
          dropLedger(requireNonNull(event.getRunId()), event, outbox);
      case Erased tasks -> outbox.send(Topic.ERASURES, null, new ErasureEntry(tasks));
      case PartErased part -> outbox.send(Topic.ERASURES, null, new ErasureEntry(part));
      case Erasure erasure -> outbox.send(Topic.ERASURES, null, new ErasureEntry(erasure));
      default -> {}
    }
  }

  private static boolean answersIdleWorker(Event event, @Nullable Command cause) {
    return event.getBody() instanceof Pong
        && cause != null
        && cause.getBody() instanceof Heartbeat beat
        && beat.getHoldings().isEmpty()
        && !beat.getDraining();
  }

  /** It only lets a worker forget an attempt. */
  private static boolean confirmsEnd(Event event, @Nullable Command cause) {
    return event.getBody() instanceof Ack ack
        && ack.getRefusal() == null
        && cause != null
        && cause.getBody() instanceof EndAttempt;
  }

  /** Whether the worker goes on to read something that this transaction may have written. */
  private static boolean needsCommit(Event event, Outbox outbox) {
    if (!(event.getBody() instanceof Dispatch dispatch)) {
      return event.getBody() instanceof Nudge;
    }
    TaskRequest request = dispatch.getRequest();
    return dispatch.getRef().getAttempt() > 1
        || request.getConversation() != null
        // Fences and deletions come before the task that follows them.
        || outbox.holds(Topic.JOURNAL)
        // A batch's rows do not read one another.
        || (outbox.holds(Topic.LEDGER_COMMANDS) && !RowLabels.areIn(request.getLabels()));
  }

  /** Whether a person or another service waits for an event that is addressed to no worker. */
  private static boolean isAwaited(Event event) {
    Object body = event.getBody();
    return body instanceof Ack
        || body instanceof Approval
        || body instanceof Rejection
        || body instanceof Fenced
        || body instanceof Erased
        || body instanceof PartErased
        || body instanceof Erasure;
  }

  /** Clients and sinks find these in the decisions. */
  private static boolean answersRequester(Event event) {
    return switch (event.getBody()) {
      case Accepted accepted -> accepted.getParentId() == null;
      case Report report -> report.getParentId() == null;
      case Repeated repeated -> true;
      default -> false;
    };
  }

  private static @Nullable String keyOf(Event event) {
    if (event.getBody() instanceof Ack ack && ack.getCommandId() != null) {
      return ack.getCommandId();
    }
    return event.getTaskId() != null ? event.getTaskId() : event.getRunId();
  }

  private static void report(Report report, Outbox outbox) {
    if (report.getParentId() == null) {
      outbox.send(Topic.REPORTS, report.getRunId(), report, ROOT);
    } else {
      outbox.sendLazily(Topic.REPORTS, report.getRunId(), report, CHILD);
    }
    RowLabels.settlement(report)
        .ifPresent(row -> outbox.send(Topic.LEDGER_COMMANDS, row.getLedger(), row));
  }

  private static void dropTask(Event event, TaskForgotten task, Outbox outbox) {
    var ref = new AttemptRef(requireNonNull(event.getTaskId()), task.getIncarnation(), 0);
    tellJournal(ref, event.getTimeMs(), new Forget(), outbox);
    if (task.getDropsLedger()) {
      dropLedger(ref.getTaskId(), event, outbox);
    }
  }

  private static void dropLedger(String ledger, Event event, Outbox outbox) {
    LedgerCommand command =
        LedgerCommand.newBuilder()
            .setId("drop:" + event.getOffset())
            .setLedger(ledger)
            .setAuthor(Author.newBuilder().build())
            .setAction(new DropLedger())
            .build();
    outbox.send(Topic.LEDGER_COMMANDS, ledger, command);
  }

  private static void tellJournal(AttemptRef ref, long timeMs, Object body, Outbox outbox) {
    JournalEntry entry =
        JournalEntry.newBuilder()
            .setRef(ref)
            .setAt(Instant.ofEpochMilli(timeMs))
            .setBody(body)
            .build();
    outbox.send(Topic.JOURNAL, ref.getTaskId(), entry);
  }

  private static void fence(Fenced fenced, long timeMs, Outbox outbox) {
    AttemptRef ref = fenced.getRef();
    tellJournal(ref, timeMs, new Fence(), outbox);

    Author author =
        Author.newBuilder()
            .setTaskId(ref.getTaskId())
            .setAdmitted(ref.getIncarnation())
            .setAttempt(ref.getAttempt())
            .build();
    String id = "fence:" + ref.getIncarnation() + ":" + ref.getAttempt() + ":" + ref.getTaskId();
    String ledger = fenced.getLedger();
    outbox.send(
        Topic.LEDGER_COMMANDS,
        ledger,
        new LedgerCommand(id, ledger, author, new FenceAttempt(), null));
  }
}
