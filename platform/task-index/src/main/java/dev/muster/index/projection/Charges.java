package dev.muster.index.projection;

import static java.util.Objects.requireNonNullElse;

import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.index.Charge;
import dev.muster.schemas.index.IndexEntry;
import dev.muster.schemas.index.UsageReading;
import dev.muster.schemas.journal.Abandoned;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.Ended;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.Payload;
import dev.muster.schemas.journal.Planned;
import dev.muster.schemas.journal.Started;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Usage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ObjLongConsumer;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Keeps a charge for each model call, so that they add up to the running total of the task's own
 * usage. Calls may overlap, and only a committed one states its price. So the rest of the total
 * lies with provisional charges: the calls under way, or else the tries that were abandoned.
 */
final class Charges {
  static final Duration HOUR = Duration.ofHours(1);

  private static final int MOST_SINGLE = 256;
  private static final int LONGEST_NAME = 200;

  private Charges() {}

  /** Whether the entry can change a charge. Those of tasks that call no model never do. */
  static boolean bearsOnCost(JournalEntry line) {
    return switch (line.getBody()) {
      case Started started -> isAny(started.getDispatch().getUsage());
      case Planned planned -> planned.getStep().getKind() == StepKind.METERED;
      case Committed done -> done.getStep().getKind() == StepKind.METERED || isAny(done.getCost());
      // A call that was refused can bring the total back to nothing.
      case Abandoned abandoned -> true;
      case Ended ended -> isAny(line.getUsage());
      default -> false;
    };
  }

  static boolean isAny(Usage usage) {
    return usage.getTokens() != 0 || usage.getCostMicros() != 0;
  }

  static void read(IndexEntry entry, JournalEntry line) {
    long timeMs = line.getAt().toEpochMilli();
    int attempt = line.getRef().getAttempt();
    UsageReading last = entry.getJournalled();
    if (last == null) {
      // Attempts whose journal is gone are charged by what they reported.
      last = requireNonNullElse(entry.getReported(), new UsageReading());
      if (line.getBody() instanceof Started started && entry.getReported() == null) {
        last = reading(attempt, 0, started.getDispatch().getUsage());
        entry.setFirstJournalled(attempt);
      }
      entry.setJournalled(last);
    }
    boolean isNews =
        attempt == last.getAttempt()
            ? line.getSequence() > last.getSequence()
            : attempt > last.getAttempt();
    if (!isNews || line.getBody() instanceof Started) {
      return;
    }
    List<Charge> charges = new ArrayList<>(entry.getAccount().getCharges());
    if (attempt != last.getAttempt()) {
      charges.forEach(Charges::fix);
    }
    UsageReading now = reading(attempt, line.getSequence(), line.getUsage());
    long tokens = sum(charges, Charge::getTokens) + now.getTokens() - last.getTokens();
    long micros = sum(charges, Charge::getCostMicros) + now.getCostMicros() - last.getCostMicros();
    switch (line.getBody()) {
      case Planned planned ->
          charges.add(
              new Charge(timeMs, modelOf(planned), 0L, 0L, planned.getStep().getNumber(), true));
      case Committed done -> {
        if (!end(charges, done.getStep().getNumber(), done.getCost(), false)) {
          Usage cost = done.getCost();
          charges.add(new Charge(timeMs, "", cost.getTokens(), cost.getCostMicros(), 0, false));
        }
      }
      case Abandoned abandoned -> end(charges, abandoned.getNumber(), new Usage(), true);
      default -> {}
    }
    List<Charge> provisional = provisional(charges, timeMs);
    long tokensOver = spread(tokens, charges, provisional, Charge::getTokens, Charge::setTokens);
    long microsOver =
        spread(micros, charges, provisional, Charge::getCostMicros, Charge::setCostMicros);
    now.setTokens(now.getTokens() + tokensOver);
    now.setCostMicros(now.getCostMicros() + microsOver);
    if (line.getBody() instanceof Ended) {
      charges.forEach(Charges::fix);
    }
    entry.getAccount().setCharges(tidy(charges));
    entry.setJournalled(now);
  }

  /** Ends the call of that step. False if none was under way. */
  private static boolean end(List<Charge> charges, int step, Usage cost, boolean provisional) {
    for (Charge charge : charges.reversed()) {
      if (charge.getStep() == step) {
        charge.setTokens(cost.getTokens());
        charge.setCostMicros(cost.getCostMicros());
        charge.setStep(0);
        charge.setProvisional(provisional);
        return true;
      }
    }
    return false;
  }

  private static void fix(Charge charge) {
    charge.setStep(0);
    charge.setProvisional(false);
  }

  /** Calls under way come first, and the later before the earlier. Adds one if there is none. */
  private static List<Charge> provisional(List<Charge> charges, long timeMs) {
    if (charges.stream().noneMatch(Charge::getProvisional)) {
      charges.add(new Charge(timeMs, "", 0L, 0L, 0, true));
    }
    return charges.reversed().stream()
        .filter(Charge::getProvisional)
        .sorted(Comparator.comparing(charge -> charge.getStep() == 0))
        .toList();
  }

  /** Brings the charges to the total with none below zero, and returns what is still too much. */
  private static long spread(
      long total,
      List<Charge> charges,
      List<Charge> provisional,
      ToLongFunction<Charge> get,
      ObjLongConsumer<Charge> set) {
    long rest = total - sum(charges, get);
    for (Charge charge : provisional) {
      long amount = get.applyAsLong(charge) + rest;
      set.accept(charge, Math.max(0, amount));
      rest = Math.min(0, amount);
    }
    return -rest;
  }

  private static long sum(List<Charge> charges, ToLongFunction<Charge> amount) {
    return charges.stream().mapToLong(amount).sum();
  }

  /** Charges an attempt whose journal was gone before it was read. False if there is no need. */
  static boolean read(IndexEntry entry, EndAttempt end, long timeMs) {
    int attempt = end.getRef().getAttempt();
    UsageReading last = requireNonNullElse(entry.getReported(), new UsageReading());
    UsageReading now = reading(attempt, 0, end.getUsage());
    long tokens = now.getTokens() - last.getTokens();
    var charge =
        new Charge(timeMs, "", tokens, now.getCostMicros() - last.getCostMicros(), 0, false);
    boolean journalled =
        entry.getJournalled() != null
            && attempt >= requireNonNullElse(entry.getFirstJournalled(), 0);
    if (journalled || (charge.getTokens() <= 0 && charge.getCostMicros() <= 0)) {
      return false;
    }
    List<Charge> charges = new ArrayList<>(entry.getAccount().getCharges());
    charges.addFirst(charge);
    entry.getAccount().setCharges(charges);
    entry.setReported(now);
    return true;
  }

  /** One charge for each model in each {@code unit} of time. */
  static List<Charge> merged(List<Charge> charges, Duration unit) {
    Map<String, Charge> merged = new LinkedHashMap<>();
    charges.stream()
        .sorted(Comparator.comparing(Charge::getAtMs))
        .forEach(charge -> merged.merge(bucketOf(charge, unit), charge, Charges::plus));
    return List.copyOf(merged.values());
  }

  static String bucketOf(Charge charge, Duration unit) {
    return charge.getAtMs() / unit.toMillis() + " " + charge.getModel();
  }

  private static Charge plus(Charge earlier, Charge later) {
    return new Charge(
        later.getAtMs(),
        later.getModel(),
        earlier.getTokens() + later.getTokens(),
        earlier.getCostMicros() + later.getCostMicros(),
        0,
        false);
  }

  /** Drops what cost nothing, and keeps a long task's entry small. */
  private static List<Charge> tidy(List<Charge> charges) {
    List<Charge> underWay = charges.stream().filter(charge -> charge.getStep() != 0).toList();
    // An abandoned try shows its price only once the calls beside it have ended.
    List<Charge> ended =
        charges.stream()
            .filter(charge -> charge.getStep() == 0)
            .filter(
                charge ->
                    charge.getTokens() != 0
                        || charge.getCostMicros() != 0
                        || (charge.getProvisional() && !underWay.isEmpty()))
            .toList();
    for (Duration unit : List.of(HOUR, Duration.ofDays(1))) {
      if (ended.size() >= MOST_SINGLE) {
        ended = merged(ended, unit);
      }
    }
    return Stream.concat(ended.stream(), underWay.stream()).toList();
  }

  private static UsageReading reading(int attempt, int sequence, Usage usage) {
    return new UsageReading(attempt, sequence, usage.getTokens(), usage.getCostMicros());
  }

  /** A program's own call, like any in an earlier release, names its model only in its input. */
  private static String modelOf(Planned planned) {
    if (planned.getModel() != null) {
      return planned.getModel();
    }
    Payload input = planned.getStep().getInput();
    String named =
        input.getJson() == null ? null : PlainJson.parse(input.getJson()).path("model").textValue();
    return Texts.brief(requireNonNullElse(named, ""), LONGEST_NAME);
  }
}
