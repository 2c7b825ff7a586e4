package dev.muster.cli.output;

import java.time.Duration;
import java.time.Instant;
import java.util.Locale;

/** Quantities as people say them. */
public final class Words {
  private Words() {}

  /** "1 task", "1,200 tasks". */
  public static String count(long number, String noun) {
    return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
  }

  /** A span rounded to what matters at its size: "40ms", "3.2s", "2m 5s", "3h 10m". */
  public static String span(Duration span) {
    long millis = Math.max(0, span.toMillis());
    if (millis < 1_000) {
      return millis + "ms";
    }
    if (span.toMinutes() == 0) {
      return String.format(Locale.ROOT, "%.1fs", millis / 1000.0);
    }
    if (span.toHours() == 0) {
      return span.toMinutes() + "m " + span.toSecondsPart() + "s";
    }
    return span.toDays() == 0
        ? span.toHours() + "h " + span.toMinutesPart() + "m"
        : span.toDays() + "d " + span.toHoursPart() + "h";
  }

  /** The span from a time in milliseconds since the epoch until now. */
  public static String since(long epochMillis) {
    return span(Duration.between(Instant.ofEpochMilli(epochMillis), Instant.now()));
  }

  /** An enum's name as words: "OUTCOME_UNKNOWN" gives "outcome unknown". */
  public static String plain(Object constant) {
    return constant.toString().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
