package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNullElse;

import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.Charge;
import dev.muster.schemas.admission.LaneSpending;
import dev.muster.schemas.admission.LaneState;
import dev.muster.schemas.admission.Rate;
import dev.muster.schemas.common.Money;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps what a lane's calls cost within a sliding window. Calls that start close together share one
 * charge, which leaves the window with the last of them. So a lane stores about a hundred numbers,
 * and work may wait a hundredth of the window too long, but never starts too soon.
 */
final class CostCaps {
  private static final int CHARGES_PER_WINDOW = 100;

  private CostCaps() {}

  static void check(String lane, Rate cap, AskPermit ask) {
    if (ask.getCostMicros() == null && ask.getTokens() > 0) {
      throw AdmissionRefusal.invalid(
          "its model has no price to count against lanes." + lane + ".cost_usd");
    }
    if (worstCase(ask) > cap.getCount()) {
      throw AdmissionRefusal.invalid(
          "a call of up to %s can never fit lanes.%s.cost_usd; raise that, or lower the model's max_output_tokens"
              .formatted(Money.dollars(worstCase(ask)), lane));
    }
  }

  static long worstCase(AskPermit ask) {
    return Math.max(0, requireNonNullElse(ask.getCostMicros(), 0L));
  }

  /** The lane's spending, less what has left the window. */
  static LaneSpending inWindow(LaneState state, Rate cap, long nowMs) {
    LaneSpending before =
        requireNonNullElse(state.getSpending(), new LaneSpending(0L, 0L, List.of()));
    List<Charge> charges = new ArrayList<>(before.getCharges());
    charges.removeIf(charge -> charge.getLastMs() + cap.getPerMs() <= nowMs);
    long spent = charges.stream().mapToLong(Charge::getMicros).sum();
    var spending = new LaneSpending(spent, before.getPromisedMicros(), charges);
    state.setSpending(spending);
    return spending;
  }

  /** When a call fits at the latest, unless what is promised to others is spent first. */
  static long fitsAtMs(LaneState state, Rate cap, AskPermit ask, long nowMs) {
    LaneSpending spending = inWindow(state, cap, nowMs);
    long over =
        spending.getSpentMicros() + spending.getPromisedMicros() + worstCase(ask) - cap.getCount();
    long atMs = nowMs;
    for (Charge charge : spending.getCharges()) {
      if (over > 0) {
        over -= charge.getMicros();
        atMs = charge.getLastMs() + cap.getPerMs();
      }
    }
    return over > 0 ? nowMs + cap.getPerMs() : atMs;
  }

  /** Charges a call its worst case. */
  static void charge(LaneState state, Rate cap, Call call, long nowMs, long startMs) {
    LaneSpending spending = inWindow(state, cap, nowMs);
    List<Charge> charges = spending.getCharges();
    long widthMs = Math.ceilDiv(cap.getPerMs(), CHARGES_PER_WINDOW);
    if (charges.isEmpty() || charges.getLast().getLastMs() / widthMs < startMs / widthMs) {
      charges.add(new Charge(startMs, 0L));
    }
    Charge last = charges.getLast();
    last.setLastMs(Math.max(last.getLastMs(), startMs));
    call.setChargedMs(last.getLastMs());
    add(spending, last, worstCase(call.getAsk()));
  }

  /** Replaces a call's worst case with what it really cost, unless it has left the window. */
  static void settle(LaneState state, Rate cap, Call call, long costMicros) {
    Long chargedMs = call.getChargedMs();
    LaneSpending spending = state.getSpending();
    call.setChargedMs(null);
    if (chargedMs == null || spending == null) {
      return;
    }
    long widthMs = Math.ceilDiv(cap.getPerMs(), CHARGES_PER_WINDOW);
    spending.getCharges().stream()
        .filter(charge -> charge.getLastMs() >= chargedMs)
        .findFirst()
        .filter(charge -> charge.getLastMs() / widthMs == chargedMs / widthMs)
        .ifPresent(charge -> add(spending, charge, costMicros - worstCase(call.getAsk())));
  }

  /**
   * Sets what is kept for a call whose task has been woken, and has yet to ask again. Otherwise
   * room for one call would wake every task that waits.
   */
  static void promise(LaneState state, Call call, long micros) {
    LaneSpending spending = state.getSpending();
    if (spending != null) {
      spending.setPromisedMicros(spending.getPromisedMicros() + micros - call.getPromisedMicros());
      call.setPromisedMicros(micros);
    }
  }

  private static void add(LaneSpending spending, Charge charge, long micros) {
    long change = Math.max(micros, -charge.getMicros());
    charge.setMicros(charge.getMicros() + change);
    spending.setSpentMicros(spending.getSpentMicros() + change);
  }
}
