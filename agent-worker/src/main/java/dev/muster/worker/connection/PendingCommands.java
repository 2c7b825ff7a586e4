package dev.muster.worker.connection;

import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Heartbeat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecord;

/** A worker's commands, kept in order until the scheduler has answered each. */
final class PendingCommands {
  private final String workerId;
  private final Consumer<Command> transport;
  private final Map<String, Pending> pending = new LinkedHashMap<>();
  private long issued;
  private long beat;

  private record Pending(Command command, CompletableFuture<Event> answer, long afterBeat) {}

  /** The transport keeps the order, never blocks, and may lose commands. */
  PendingCommands(String workerId, Consumer<Command> transport) {
    this.workerId = workerId;
    this.transport = transport;
  }

  /** Completes with the event that holds the command's Ack. */
  synchronized CompletableFuture<Event> send(SpecificRecord body) {
    var command = new Command(workerId + "/" + ++issued, null, body);
    var answer = new CompletableFuture<Event>();
    pending.put(command.getId(), new Pending(command, answer, beat));
    transport.accept(command);
    return answer;
  }

  Future<Ack> ask(SpecificRecord body) {
    return send(body).thenApply(event -> (Ack) event.getBody());
  }

  synchronized void send(Heartbeat heartbeat, long number) {
    beat = number;
    transport.accept(new Command(null, null, heartbeat));
  }

  void acknowledge(Ack ack, Event event) {
    Pending answered;
    synchronized (this) {
      answered = pending.remove(ack.getCommandId());
    }
    if (answered != null) {
      answered.answer().complete(event);
    }
  }

  /**
   * Answers come in order, so a command that is still open when a later heartbeat is answered was
   * lost. Resending only then keeps a slow scheduler from being buried in copies.
   */
  synchronized void resendBefore(long answeredBeat) {
    pending.replaceAll(
        (id, open) -> {
          if (open.afterBeat() >= answeredBeat) {
            return open;
          }
          transport.accept(open.command());
          return new Pending(open.command(), open.answer(), beat);
        });
  }
}
