package dev.muster.worker.connection;

import dev.muster.runtime.attempt.TimeoutEnforcer;
import dev.muster.runtime.step.WorkerResources;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Evicted;
import dev.muster.schemas.admission.Heartbeat;
import dev.muster.schemas.admission.Holding;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.admission.Kill;
import dev.muster.schemas.admission.Leave;
import dev.muster.schemas.admission.ModelsPaused;
import dev.muster.schemas.admission.Nudge;
import dev.muster.schemas.admission.Permit;
import dev.muster.schemas.admission.Pong;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.wire.AvroBinary;
import java.util.ArrayList;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A worker's life under one id, from its join to its eviction. */
final class Session {
  private static final Logger LOG = LoggerFactory.getLogger(Session.class);
  private static final int PROGRESS_BYTES_PER_BEAT = 256 * 1024;

  private final Join offer;
  private final Transport transport;
  private final TimeoutEnforcer timeouts;
  private final PendingCommands outbox;
  private final Lease lease;
  private final PausedModels models;
  private final Map<AttemptRef, HeldAttempt> held = new ConcurrentHashMap<>();
  private final CompletableFuture<Event> joined;
  private WorkerResources resources;
  private long revision;
  private long position;
  private long beat;
  private boolean draining;
  private volatile boolean over;
  private volatile boolean abandoned;

  Session(
      Join offer,
      WorkerResources resources,
      Transport transport,
      TimeoutEnforcer timeouts,
      LongSupplier clock) {
    this.offer = offer;
    this.resources = resources;
    this.transport = transport;
    this.timeouts = timeouts;
    this.outbox = new PendingCommands(offer.getWorkerId(), transport::publish);
    this.lease = new Lease(clock);
    this.models = new PausedModels(offer.getWorkerId(), outbox);
    lease.sending(0);
    this.joined = outbox.send(offer);
  }

  String id() {
    return offer.getWorkerId();
  }

  /** Completes with the scheduler's answer to the join. */
  CompletableFuture<Ack> joined() {
    return joined.thenApply(event -> (Ack) event.getBody());
  }

  /** Offers other agents. The scheduler's answer divides the dispatches for these from the rest. */
  synchronized CompletableFuture<Ack> replace(Join next, WorkerResources theirs) {
    Join revised = Join.newBuilder(next).setWorkerId(id()).setRevision(++revision).build();
    return outbox
        .send(revised)
        .thenApply(
            event -> {
              Ack ack = (Ack) event.getBody();
              if (ack.getRefusal() == null) {
                resources = theirs;
              }
              return ack;
            });
  }

  /** Whether an attempt has begun with these, or still may. */
  synchronized boolean uses(WorkerResources those) {
    return resources.equals(those) || held.values().stream().anyMatch(each -> each.uses(those));
  }

  /** Whether the scheduler has dropped this id. */
  boolean isOver() {
    return over;
  }

  boolean isIdle() {
    return held.isEmpty();
  }

  boolean hasLease() {
    return !over && lease.holds();
  }

  /** An exception that escaped would cancel every later heartbeat. */
  synchronized void beat() {
    try {
      sendHeartbeat();
    } catch (RuntimeException | Error e) {
      LOG.error("A heartbeat failed", e);
    }
  }

  private void sendHeartbeat() {
    if (!joined.isDone()) {
      outbox.resendBefore(Long.MAX_VALUE);
      return;
    }
    var holdings = new ArrayList<Holding>();
    int room = PROGRESS_BYTES_PER_BEAT;
    for (HeldAttempt attempt : held.values()) {
      Holding holding = attempt.holding(room);
      room -= holding.getProgress() == null ? 0 : AvroBinary.sizeOf(holding.getProgress());
      holdings.add(holding);
    }
    lease.sending(++beat);
    outbox.send(new Heartbeat(id(), beat, position, holdings, draining), beat);
  }

  synchronized void handle(Event event, long sequence) {
    if (over || (sequence > 0 && sequence <= position)) {
      return;
    }
    position = Math.max(position, sequence);
    switch (event.getBody()) {
      case Dispatch dispatch when !abandoned -> start(dispatch);
      case Pong pong -> {
        lease.answered(pong.getBeat());
        outbox.resendBefore(pong.getBeat());
      }
      case ModelsPaused paused -> models.update(paused);
      case Ack ack -> acknowledge(ack, event);
      case Evicted evicted -> end(evicted.getDetail());
      case Kill kill ->
          ifHeld(
              kill.getRef(),
              attempt -> attempt.control().kill(kill.getReason(), "Stopped by the scheduler."));
      case Nudge nudge ->
          ifHeld(nudge.getRef(), attempt -> attempt.control().nudge(nudge.getArrivals()));
      case Permit permit ->
          ifHeld(permit.getRef(), attempt -> attempt.deliver(permit, event.getOffset()));
      default -> {}
    }
  }

  private void acknowledge(Ack ack, Event event) {
    if (ack.getRefusal() == RefusalCode.UNKNOWN_WORKER) {
      end(ack.getMessage());
    }
    boolean first = !joined.isDone();
    outbox.acknowledge(ack, event);
    if (first && joined.isDone() && ack.getRefusal() == null) {
      lease.answered(0);
    }
    if (ack.getRefusal() != null) {
      LOG.debug("The scheduler refused {}: {}", ack.getCommandId(), ack.getMessage());
    }
  }

  private void start(Dispatch dispatch) {
    var attempt = new HeldAttempt(id(), dispatch, resources, outbox, lease, models, transport);
    held.put(dispatch.getRef(), attempt);
    if (draining) {
      attempt.control().drain();
    }
    // It stays in the heartbeats until its end is acknowledged, or it would count as lost.
    var unused =
        timeouts
            .run(attempt.attempt())
            .thenCompose(
                end ->
                    abandoned
                        ? CompletableFuture.<Event>completedFuture(null)
                        : outbox.send(end.setWorkerId(id()).build()))
            .whenComplete((answer, error) -> held.remove(dispatch.getRef()));
  }

  private void ifHeld(AttemptRef ref, Consumer<HeldAttempt> action) {
    HeldAttempt attempt = held.get(ref);
    if (attempt != null) {
      action.accept(attempt);
    }
  }

  synchronized void drain() {
    draining = true;
    held.values().forEach(attempt -> attempt.control().drain());
    beat();
  }

  /** Kills every attempt without a word to the scheduler, which counts them as lost. */
  synchronized void killAll(String why) {
    abandoned = true;
    held.values().forEach(attempt -> attempt.control().kill(Reason.WORKER_LOST, why));
  }

  CompletableFuture<Event> leave() {
    return outbox.send(new Leave(id()));
  }

  private void end(String why) {
    over = true;
    if (!draining) {
      LOG.warn(
          "This worker was evicted ({}). It kills its {} attempts and joins anew.",
          why,
          held.size());
    }
    killAll(why);
  }
}
