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
import dev.muster.schemas.admission.ReportModel;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.Send;
import dev.muster.schemas.admission.Spawn;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.Tick;
import dev.muster.schemas.task.Reason;
import org.jspecify.annotations.Nullable;

/** Hands each command to its rule, and answers whoever sent it. */
final class Router {
  private Router() {}

  static void carryOut(Turn turn, Command command) {
    RowKey<Ack> receiptKey = receiptKey(command);
    Ack earlier = receiptKey == null ? null : turn.draft.get(receiptKey);
    if (earlier != null) {
      turn.emit(earlier);
      return;
    }
    String done = isOperators(command) ? operate(turn, command) : serve(turn, command.getBody());
    if (command.getId() != null) {
      answer(turn, command, new Ack(command.getId(), null, done));
    }
    Sweeps.settle(turn);
  }

  static void refuse(Turn turn, Command command, Refusal refusal) {
    if (command.getBody() instanceof Submit submit) {
      Submissions.reject(turn, submit, refusal);
    } else {
      answer(turn, command, new Ack(command.getId(), refusal.code(), refusal.why()));
    }
  }

  static void failOwnTask(Turn turn, Command command, Refusal refusal) {
    Sender sender = senderOf(command.getBody());
    if (sender != null && sender.ref() != null) {
      TaskState task = Attempts.current(turn, sender.workerId(), sender.ref());
      Ending ending = new Ending(Reason.ERROR, refusal.why(), false);
      if (command.getBody() instanceof EndAttempt) {
        task.setEnding(ending);
        Attempts.lose(turn, task, refusal.why());
      } else {
        Endings.cancel(turn, task, ending);
      }
    }
    refuse(turn, command, refusal);
    Sweeps.settle(turn);
  }

  private static String operate(Turn turn, Command command) {
    String principal = command.getPrincipal();
    return switch (command.getBody()) {
      case Stop stop -> Stops.stop(turn, stop, principal);
      case Resume resume -> Resumes.resume(turn, resume, principal);
      case Send send -> {
        TaskState task = turn.namedTask(send.getTaskId());
        Messages.noteRead(turn, task, send.getTracked() ? Long.valueOf(0) : null);
        yield Messages.send(turn, task, send.getText(), principal);
      }
      case Answer answer -> Approvals.answer(turn, answer, principal);
      case Reconcile reconcile -> Permits.reconcile(turn, reconcile, principal);
      case Configure configure -> Settings.configure(turn, configure);
      default -> throw unknown(command.getBody());
    };
  }

  private static String serve(Turn turn, Object body) {
    switch (body) {
      case Submit submit -> Submissions.submit(turn, submit);
      case EndAttempt end -> Attempts.end(turn, end);
      case Tick tick -> Timers.tick(turn);
      case Join join -> Workers.join(turn, join);
      case Heartbeat heartbeat -> Workers.heartbeat(turn, heartbeat);
      case Leave leave -> Workers.leave(turn, leave);
      case Spawn spawn -> Spawns.spawn(turn, spawn);
      case AskPermit ask -> Permits.ask(turn, ask);
      case ReleasePermit release -> Permits.release(turn, release);
      case AskProbe ask -> Outages.askProbe(turn, ask);
      case ReportModel report -> Outages.report(turn, report);
      default -> throw unknown(body);
    }
    return "";
  }

  private static Refusal unknown(Object body) {
    return Refusal.invalid("this scheduler does not know " + body.getClass().getSimpleName());
  }

  private static void answer(Turn turn, Command command, Ack ack) {
    Event event = turn.emit(ack);
    Sender sender = senderOf(command.getBody());
    if (sender != null) {
      event.setTo(Workers.addressOf(turn, sender.workerId(), command.getBody()));
    }
    RowKey<Ack> receiptKey = receiptKey(command);
    if (receiptKey != null) {
      turn.draft.put(receiptKey, ack);
      Retention.keep(turn, Retention.Kind.RECEIPT, requireNonNull(command.getId()));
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
