package dev.muster.schemas.common;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as people write them: {@code 500ms}, {@code 1.5s}, {@code 1h30m}, {@code 7d}. */
public final class Durations {
  private record Unit(String symbol, long millis) {}

  private static final List<Unit> UNITS =
      List.of(
          new Unit("d", 86_400_000),
          new Unit("h", 3_600_000),
          new Unit("m", 60_000),
          new Unit("s", 1_000),
          new Unit("ms", 1));
  private static final Pattern PART =
      Pattern.compile("\\G\\s*(\\d{1,15}(?:\\.\\d{1,9})?)\\s*(ms|[smhd])");

  /** A thousand years: adding a duration to a timestamp can never overflow. */
  private static final BigDecimal LONGEST = BigDecimal.valueOf(365_000 * 86_400_000L);

  private Durations() {}

  /** Reads a duration. A bare number other than 0 is refused, since its unit would be a guess. */
  public static Duration parse(String text) {
    String clean = text.strip().toLowerCase(Locale.ROOT);
    if (clean.equals("0")) {
      return Duration.ZERO;
    }
    BigDecimal millis = BigDecimal.ZERO;
    int end = 0;
    for (Matcher part = PART.matcher(clean); part.find(); end = part.end()) {
      millis = millis.add(new BigDecimal(part.group(1)).multiply(millisOf(part.group(2))));
    }
    if (end == 0 || end < clean.length()) {
      throw new InvalidInputException(
          Spelling.quote(text)
              + " is not a duration; write a number and a unit, such as 500ms, 30s, 2m, 4h or 7d");
    }
    if (millis.compareTo(LONGEST) > 0 || millis.stripTrailingZeros().scale() > 0) {
      throw new InvalidInputException(
          Spelling.quote(text) + " must be whole milliseconds, and under a thousand years");
    }
    return Duration.ofMillis(millis.longValue());
  }

  /** Writes a duration, exact to the millisecond, in the form that {@link #parse} reads. */
  public static String format(Duration duration) {
    long left = Math.abs(duration.toMillis());
    if (left == 0) {
      return "0s";
    }
    StringBuilder text = new StringBuilder(duration.isNegative() ? "-" : "");
    for (Unit unit : UNITS) {
      if (left >= unit.millis()) {
        text.append(left / unit.millis()).append(unit.symbol());
        left %= unit.millis();
      }
    }
    return text.toString();
  }

  private static BigDecimal millisOf(String symbol) {
    Unit unit = UNITS.stream().filter(u -> u.symbol().equals(symbol)).findFirst().orElseThrow();
    return BigDecimal.valueOf(unit.millis());
  }
}
