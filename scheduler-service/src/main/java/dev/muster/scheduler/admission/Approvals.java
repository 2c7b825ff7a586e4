package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Answer;
import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.ApprovalState;
import dev.muster.schemas.task.RefusalCode;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A person's consent to one call with its exact arguments. Silence is a refusal. */
final class Approvals {
  private static final int ID_LENGTH = 12;
  private static final int LONGEST_NOTE = 4_000;

  private Approvals() {}

  static void request(CommandContext context, TaskState task, Call call, long expiresInMs) {
    AskPermit ask = call.getAsk();
    String id =
        Hashes.sha256(task.getTaskId() + "\n" + ask.getCallKey() + "\n" + context.offset)
            .substring(0, ID_LENGTH);
    Instant now = Instant.ofEpochMilli(context.now());
    // No approval outlives its task's deadline anyway.
    Instant expiry =
        now.plusMillis(
            Math.clamp(expiresInMs, 0, Math.max(0, task.getDeadlineMs() - context.now())));
    Approval approval =
        new Approval(
            id,
            task.getTaskId(),
            task.getRunId(),
            ask.getTool(),
            ask.getArguments(),
            ApprovalState.PENDING,
            now,
            expiry,
            null,
            null,
            List.of());
    call.setState(CallState.AWAITING_APPROVAL);
    context.draft.put(pendingKey(approval), new Pointer(task.getTaskId(), ask.getCallKey()));
    publish(context, task, call, approval);
  }

  static String answer(CommandContext context, Answer answer, @Nullable String principal) {
    String id = answer.getApprovalId();
    Approval approval = context.draft.get(Tables.APPROVALS.key(id));
    if (approval == null) {
      throw new AdmissionRefusal(RefusalCode.NOT_FOUND, "there is no approval " + id);
    }
    checkPending(context, approval);
    String note = answer.getNote();
    AdmissionRefusal.checkSize("the note", note == null ? 0 : note.length(), LONGEST_NOTE);
    TaskState task = context.task(approval.getTaskId());
    Call call =
        context.draft.require(
            Permits.keyOf(task, context.draft.require(pendingKey(approval)).getDetail()));
    Approval answered =
        closed(
            context,
            approval,
            answer.getApproved() ? ApprovalState.APPROVED : ApprovalState.DENIED);
    answered.setPrincipal(principal);
    answered.setNote(note);
    publish(context, task, call, answered);
    call.setState(answer.getApproved() ? CallState.READY : CallState.DENIED);
    Permits.changed(context, task, call);
    return (answer.getApproved() ? "approved " : "denied ")
        + approval.getTool()
        + " for task "
        + task.getTaskId();
  }

  static void expire(CommandContext context, Pointer pending) {
    TaskState task = context.task(pending.getId());
    if (task.getPhase() == Phase.WAITING && context.now() >= task.getDeadlineMs()) {
      // Its alarm is due too, and voids the approval. Woken first, it would blame the queue.
      return;
    }
    Call call = context.draft.require(Permits.keyOf(task, pending.getDetail()));
    publish(
        context,
        task,
        call,
        closed(context, requireNonNull(call.getApproval()), ApprovalState.EXPIRED));
    call.setState(CallState.EXPIRED);
    Permits.changed(context, task, call);
  }

  /** Voids an approval that is pending, or was given and not yet used. */
  static void voidUnused(CommandContext context, TaskState task, Call call) {
    Approval approval = call.getApproval();
    if (approval != null
        && (approval.getState() == ApprovalState.PENDING
            || approval.getState() == ApprovalState.APPROVED)) {
      publish(context, task, call, closed(context, approval, ApprovalState.VOID));
    }
  }

  /** An approval as its approver is shown it. */
  static Approval withUnread(CommandContext context, Approval approval) {
    return approval.getState() == ApprovalState.PENDING
        ? Approval.newBuilder(approval)
            .setUnreadMessages(Messages.unread(context, context.task(approval.getTaskId())))
            .build()
        : approval;
  }

  /** Whether an approved call has to wait until its agent has read a message. */
  static boolean wouldOvertake(TaskState task, Call call) {
    Long read = call.getAsk().getMessagesRead();
    return call.getApproval() != null && read != null && read < task.getMessages();
  }

  /** Whether a call repeats a deferred one exactly, and so may use its approval. */
  static boolean covers(CommandContext context, Call deferred, AskPermit ask) {
    Approval approval = deferred.getApproval();
    return deferred.getState() == CallState.DEFERRED
        && approval != null
        && context.now() < approval.getExpiresAt().toEpochMilli()
        && approval.getTool().equals(ask.getTool())
        && Hashes.ofJson(PlainJson.parse(approval.getArguments()))
            .equals(Hashes.ofJson(PlainJson.parse(ask.getArguments())));
  }

  private static void checkPending(CommandContext context, Approval approval) {
    boolean late = context.now() >= approval.getExpiresAt().toEpochMilli();
    String over =
        switch (approval.getState()) {
          case PENDING -> late ? "has expired" : null;
          case APPROVED -> "was already approved" + Records.by(approval.getPrincipal());
          case DENIED -> "was already denied" + Records.by(approval.getPrincipal());
          case EXPIRED -> "has expired";
          case VOID, UNKNOWN -> "is void: its task ended first";
        };
    if (over != null) {
      throw AdmissionRefusal.wrongState("approval " + approval.getId() + " " + over);
    }
  }

  private static Approval closed(CommandContext context, Approval approval, ApprovalState state) {
    context.draft.delete(pendingKey(approval));
    Retention.keepFinished(context, Retention.Kind.APPROVAL, approval.getId());
    Approval closed = Records.copy(approval, new Approval());
    closed.setState(state);
    return closed;
  }

  private static void publish(
      CommandContext context, TaskState task, Call call, Approval approval) {
    call.setApproval(approval);
    context.draft.put(Tables.APPROVALS.key(approval.getId()), approval);
    context.emit(task, approval);
  }

  static RowKey<Pointer> pendingKey(Approval approval) {
    return Tables.PENDING.key(approval.getExpiresAt().toEpochMilli()).and(approval.getId());
  }
}
