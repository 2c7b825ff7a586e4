package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Answer;
import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.AskProbe;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Configure;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Heartbeat;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.admission.Leave;
import dev.muster.schemas.admission.Reconcile;
import dev.muster.schemas.admission.ReleasePermit;
import dev.muster.schemas.admission.Repair;
import dev.muster.schemas.admission.ReportModel;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.Send;
import dev.muster.schemas.admission.Spawn;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.Tick;
import dev.muster.schemas.erasure.Erase;
import dev.muster.schemas.task.Reason;
import org.jspecify.annotations.Nullable;

/** Hands each command to its rule, and answers whoever sent it. */
final class Router {
  private Router() {}

  static void carryOut(CommandContext context, Command command) {
    RowKey<Ack> receiptKey = receiptKey(command);
    Ack earlier = receiptKey == null ? null : context.draft.get(receiptKey);
    if (earlier != null) {
      context.emit(earlier);
      return;
    }
    String done =
        isOperators(command) ? operate(context, command) : serve(context, command.getBody());
    if (command.getId() != null) {
      answer(context, command, new Ack(command.getId(), null, done));
    }
    Sweeps.settle(context);
  }

  static void refuse(CommandContext context, Command command, AdmissionRefusal refusal) {
    if (command.getBody() instanceof Submit submit) {
      Submissions.reject(context, submit, refusal);
    } else {
      answer(context, command, new Ack(command.getId(), refusal.code(), refusal.why()));
    }
  }

  static void failOwnTask(CommandContext context, Command command, AdmissionRefusal refusal) {
    Sender sender = senderOf(command.getBody());
    if (sender != null && sender.ref() != null) {
      TaskState task = Attempts.current(context, sender.workerId(), sender.ref());
      Ending ending = new Ending(Reason.ERROR, refusal.why(), false);
      if (command.getBody() instanceof EndAttempt) {
        task.setEnding(ending);
        Attempts.lose(context, task, refusal.why());
      } else {
        Endings.cancel(context, task, ending);
      }
    }
    refuse(context, command, refusal);
    Sweeps.settle(context);
  }

  private static String operate(CommandContext context, Command command) {
    String principal = command.getPrincipal();
    return switch (command.getBody()) {
      case Stop stop -> Stops.stop(context, stop, principal);
      case Resume resume -> Resumes.resume(context, resume, principal);
      case Repair repair -> Repairs.repair(context, repair, principal);
      case Send send -> {
        TaskState task = context.namedTask(send.getTaskId());
        Messages.noteRead(context, task, send.getTracked() ? Long.valueOf(0) : null);
        yield Messages.send(context, task, send.getText(), principal);
      }
      case Answer answer -> Approvals.answer(context, answer, principal);
      case Reconcile reconcile -> Permits.reconcile(context, reconcile, principal);
      case Erase erase -> Erasures.begin(context, erase, principal);
      case Configure configure -> Settings.configure(context, configure);
      default -> throw unknown(command.getBody());
    };
  }

  private static String serve(CommandContext context, Object body) {
    switch (body) {
      case Submit submit -> Submissions.submit(context, submit);
      case EndAttempt end -> Attempts.end(context, end);
      case Tick tick -> Timers.tick(context, tick);
      case Join join -> Workers.join(context, join);
      case Heartbeat heartbeat -> Workers.heartbeat(context, heartbeat);
      case Leave leave -> Workers.leave(context, leave);
      case Spawn spawn -> Spawns.spawn(context, spawn);
      case AskPermit ask -> Permits.ask(context, ask);
      case ReleasePermit release -> Permits.release(context, release);
      case AskProbe ask -> Outages.askProbe(context, ask);
      case ReportModel report -> Outages.report(context, report);
      default -> throw unknown(body);
    }
    return "";
  }

  private static AdmissionRefusal unknown(Object body) {
    return AdmissionRefusal.invalid(
        "this scheduler does not know " + body.getClass().getSimpleName());
  }

  private static void answer(CommandContext context, Command command, Ack ack) {
    Event event = context.emit(ack);
    Sender sender = senderOf(command.getBody());
    if (sender != null) {
      event.setTo(Workers.addressOf(context, sender.workerId(), command.getBody()));
    }
    RowKey<Ack> receiptKey = receiptKey(command);
    if (receiptKey != null) {
      context.draft.put(receiptKey, ack);
      Retention.keep(context, Retention.Kind.RECEIPT, requireNonNull(command.getId()));
    }
  }

  private static @Nullable RowKey<Ack> receiptKey(Command command) {
    String id = command.getId();
    return id != null && isOperators(command) ? Tables.RECEIPTS.key(id) : null;
  }

  private static boolean isOperators(Command command) {
    Object body = command.getBody();
    return !(body instanceof Submit || body instanceof Tick) && senderOf(body) == null;
  }

  private record Sender(String workerId, @Nullable AttemptRef ref) {}

  private static @Nullable Sender senderOf(Object body) {
    return switch (body) {
      case EndAttempt end -> new Sender(end.getWorkerId(), end.getRef());
      case Spawn spawn -> new Sender(spawn.getWorkerId(), spawn.getRef());
      case AskPermit ask -> new Sender(ask.getWorkerId(), ask.getRef());
      case ReleasePermit release -> new Sender(release.getWorkerId(), release.getRef());
      case AskProbe ask -> new Sender(ask.getWorkerId(), ask.getRef());
      case ReportModel report -> new Sender(report.getWorkerId(), report.getRef());
      case Join join -> new Sender(join.getWorkerId(), null);
      case Heartbeat heartbeat -> new Sender(heartbeat.getWorkerId(), null);
      case Leave leave -> new Sender(leave.getWorkerId(), null);
      default -> null;
    };
  }
}
