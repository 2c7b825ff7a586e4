package dev.muster.trigger.schedule;

import static java.time.ZoneOffset.UTC;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.util.stream.IntStream;

/**
 * A cron expression in a time zone. The library only matches the fields, on a clock that never
 * changes: left to itself, it drops a firing whose time daylight saving skips.
 */
final class CronSchedule implements Schedule {
  private static final CronParser PARSER =
      new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX));

  private final String expression;
  private final ZoneId zone;
  private final ExecutionTime times;
  private final boolean everyHour;

  CronSchedule(String text, ZoneId zone) {
    String[] fields = text.strip().split("\\s+", -1);
    if (fields.length != 5) {
      throw new InvalidInputException(
          "needs five fields (minute, hour, day, month, weekday), such as \"0 2 * * *\"");
    }
    this.expression = String.join(" ", fields);
    this.zone = zone;
    this.times = parse(expression);
    if (times.nextExecution(Instant.EPOCH.atZone(UTC)).isEmpty()) {
      throw new InvalidInputException(Spelling.quote(text) + " names a day that never comes");
    }
    ExecutionTime hours = parse("0 " + fields[1] + " * * *");
    this.everyHour =
        IntStream.range(0, 24)
            .allMatch(hour -> hours.isMatch(LocalDate.EPOCH.atTime(hour, 0).atZone(UTC)));
  }

  @Override
  public Instant next(Instant time) {
    return everyHour ? nextInRealTime(time) : nextTimeOfDay(time);
  }

  /** A time that is skipped fires when the clock jumps, and one that repeats fires only first. */
  private Instant nextTimeOfDay(Instant time) {
    LocalDateTime local = LocalDateTime.ofInstant(time, zone);
    Instant firing;
    do {
      local = match(local);
      ZoneOffsetTransition change = zone.getRules().getTransition(local);
      firing =
          change != null && change.isGap() ? change.getInstant() : local.atZone(zone).toInstant();
    } while (!firing.isAfter(time));
    return firing;
  }

  /** What runs all day keeps its pace, also through an hour that repeats. */
  private Instant nextInRealTime(Instant time) {
    Instant from = time;
    ZoneOffset offset = zone.getRules().getOffset(time);
    ZoneOffsetTransition change = zone.getRules().nextTransition(time);
    while (true) {
      Instant firing = match(LocalDateTime.ofInstant(from, offset)).toInstant(offset);
      if (change == null || firing.isBefore(change.getInstant())) {
        return firing;
      }
      from = change.getInstant().minusSeconds(1);
      offset = change.getOffsetAfter();
      change = zone.getRules().nextTransition(change.getInstant());
    }
  }

  private LocalDateTime match(LocalDateTime after) {
    return times
        .nextExecution(after.truncatedTo(ChronoUnit.MINUTES).atZone(UTC))
        .orElseThrow()
        .toLocalDateTime();
  }

  private static ExecutionTime parse(String expression) {
    try {
      // The library reads SUN as 7, at which no range can start.
      return ExecutionTime.forCron(PARSER.parse(expression.replaceAll("(?i)sun-", "0-")));
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException(Spelling.quote(expression) + ": " + e.getMessage());
    }
  }

  @Override
  public String toString() {
    return expression + " " + zone;
  }
}
