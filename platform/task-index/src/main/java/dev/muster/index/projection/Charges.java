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

/**
 * Turns the running total of a task's own usage into a charge for each model call. A call is
 * charged its worst case when it is planned, and corrected when it ends. So a lost call stays
 * charged, and a step that is replayed or a child that spends adds nothing.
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
        last = reading(attempt, 0, 0, started.getDispatch().getUsage());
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
    int step =
        switch (line.getBody()) {
          case Planned planned -> planned.getStep().getNumber();
          case Committed done -> done.getStep().getNumber();
          case Abandoned abandoned -> abandoned.getNumber();
          default -> last.getStep();
        };
    List<Charge> charges = new ArrayList<>(entry.getAccount().getCharges());
    if (line.getBody() instanceof Planned planned) {
      tidy(charges);
      charges.add(new Charge(timeMs, modelOf(planned), 0L, 0L));
    } else if (step != last.getStep() || charges.isEmpty()) {
      tidy(charges);
      charges.add(new Charge(timeMs, "", 0L, 0L));
    }
    UsageReading now = reading(attempt, line.getSequence(), step, line.getUsage());
    Charge charge = charges.getLast();
    raise(charge, last, now);
    if (charge.getTokens() == 0
        && charge.getCostMicros() == 0
        && !(line.getBody() instanceof Planned)) {
      charges.removeLast();
      now.setStep(0);
    }
    entry.getAccount().setCharges(charges);
    entry.setJournalled(now);
  }

  /** Charges an attempt whose journal was gone before it was read. False if there is no need. */
  static boolean read(IndexEntry entry, EndAttempt end, long timeMs) {
    int attempt = end.getRef().getAttempt();
    UsageReading last = requireNonNullElse(entry.getReported(), new UsageReading());
    UsageReading now = reading(attempt, 0, 0, end.getUsage());
    var charge = new Charge(timeMs, "", 0L, 0L);
    raise(charge, last, now);
    boolean journalled =
        entry.getJournalled() != null
            && attempt >= requireNonNullElse(entry.getFirstJournalled(), 0);
    if (journalled || (charge.getTokens() <= 0 && charge.getCostMicros() <= 0)) {
      return false;
    }
    List<Charge> charges = new ArrayList<>(entry.getAccount().getCharges());
    // The last charge may be for a call that is still under way.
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
        .forEach(charge -> merged.merge(bucketOf(charge, unit), charge, Charges::sum));
    return List.copyOf(merged.values());
  }

  static String bucketOf(Charge charge, Duration unit) {
    return charge.getAtMs() / unit.toMillis() + " " + charge.getModel();
  }

  private static Charge sum(Charge earlier, Charge later) {
    return new Charge(
        later.getAtMs(),
        later.getModel(),
        earlier.getTokens() + later.getTokens(),
        earlier.getCostMicros() + later.getCostMicros());
  }

  /** Keeps a long task's entry small. */
  private static void tidy(List<Charge> charges) {
    for (Duration unit : List.of(HOUR, Duration.ofDays(1))) {
      if (charges.size() >= MOST_SINGLE) {
        List<Charge> fewer = merged(charges, unit);
        charges.clear();
        charges.addAll(fewer);
      }
    }
  }

  private static void raise(Charge charge, UsageReading from, UsageReading to) {
    charge.setTokens(charge.getTokens() + to.getTokens() - from.getTokens());
    charge.setCostMicros(charge.getCostMicros() + to.getCostMicros() - from.getCostMicros());
  }

  private static UsageReading reading(int attempt, int sequence, int step, Usage usage) {
    return new UsageReading(attempt, sequence, step, usage.getTokens(), usage.getCostMicros());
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
