package dev.muster.runtime.step;

import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.CallOutcome;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Permit;
import dev.muster.schemas.admission.ReleasePermit;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.task.Usage;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gets the scheduler's permit for one call, parking the task where that takes long. */
final class PermitClient {
  /** Shorter waits keep the slot, since a wake-up costs a reading of the journal. */
  static final Duration PATIENCE = Duration.ofSeconds(10);

  private final Scope scope;
  private final AskPermit.Builder ask;

  PermitClient(Scope scope, AskPermit.Builder ask) {
    this.scope = scope;
    this.ask = ask;
  }

  static String callKey(int step) {
    return "step-" + step;
  }

  /**
   * Returns an answer that is not about waiting.
   *
   * @param beforeParking told what the task is about to wait for
   */
  Permit obtain(Consumer<String> beforeParking) {
    Control control = scope.control();
    BlockingQueue<Permit> answers = control.offTheClock(() -> scope.backend().ask(ask));
    Permit permit = control.offTheClock(answers::take);
    while (permit.getState() == CallState.AWAITING_LANE) {
      long patience = permit.getDelayMs() > PATIENCE.toMillis() ? 0 : PATIENCE.toMillis();
      Optional<Permit> next =
          control.offTheClock(
              () -> Optional.ofNullable(answers.poll(patience, TimeUnit.MILLISECONDS)));
      if (next.isEmpty()) {
        beforeParking.accept("It waits for the lane " + ask.getLane() + ".");
        throw park(null);
      }
      permit = next.get();
    }
    if (permit.getState() == CallState.AWAITING_APPROVAL) {
      beforeParking.accept("It waits for approval.");
      throw park(null);
    }
    if (permit.getState() == CallState.GRANTED) {
      try {
        control.sleep(Duration.ofMillis(permit.getDelayMs()));
      } catch (AttemptAbort halt) {
        giveUp();
        throw halt;
      }
    }
    return permit;
  }

  /** Gives back a grant that a halt came ahead of, so that no doubt is left about its call. */
  void giveUp() {
    var unused =
        scope
            .backend()
            .release(
                ReleasePermit.newBuilder()
                    .setCallKey(ask.getCallKey())
                    .setOutcome(CallOutcome.NOT_DONE)
                    .setTokens(0L)
                    .setCostMicros(0L));
  }

  /** Waits until the call's state changes, or at most that long. */
  AttemptAbort park(@Nullable Long millis) {
    return AttemptAbort.parked(
        Wait.newBuilder().setCalls(List.of(ask.getCallKey())).setSleepMs(millis));
  }

  /**
   * Gives the permit back. For a call that must not repeat the journal goes first, and the answer
   * is awaited, so that only a task's last call can ever be left unsettled.
   *
   * @return false if the scheduler refused
   */
  boolean release(CallOutcome outcome, @Nullable Usage used, Duration lanePause) {
    if (ask.getUnrepeatable()) {
      scope.journal().sync();
    }
    Future<Ack> answer =
        scope
            .backend()
            .release(
                ReleasePermit.newBuilder()
                    .setCallKey(ask.getCallKey())
                    .setOutcome(outcome)
                    .setTokens(used == null ? null : used.getTokens())
                    .setCostMicros(used == null ? null : used.getCostMicros())
                    .setPauseLaneMs(lanePause.toMillis()));
    return !ask.getUnrepeatable() || scope.control().offTheClock(answer::get).getRefusal() == null;
  }

  boolean release(CallOutcome outcome) {
    return release(outcome, null, Duration.ZERO);
  }
}
