package dev.muster.trigger.schedule;

import dev.muster.config.ConfigNode;
import dev.muster.schemas.common.Durations;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Optional;

/** The times at which a trigger fires. Its text is what people see, and tells an edit. */
public interface Schedule {
  /** The first firing after {@code time}. */
  Instant next(Instant time);

  /** The last firing after {@code since} that is not after {@code now}. */
  default Optional<Instant> latest(Instant since, Instant now) {
    if (next(since).isAfter(now)) {
      return Optional.empty();
    }
    // A search by halves, since a long outage may have missed very many.
    long before = since.getEpochSecond();
    long after = now.getEpochSecond();
    while (after - before > 1) {
      long middle = before + (after - before) / 2;
      if (next(Instant.ofEpochSecond(middle)).isAfter(now)) {
        after = middle;
      } else {
        before = middle;
      }
    }
    return Optional.of(next(Instant.ofEpochSecond(before)));
  }

  /** Reads a trigger's {@code schedule} and {@code timezone}, or else its {@code every}. */
  static Schedule read(ConfigNode trigger) {
    ConfigNode cron = trigger.get("schedule");
    ConfigNode timezone = trigger.get("timezone");
    if (!cron.isPresent()) {
      if (timezone.isPresent()) {
        throw timezone.error("has no effect on every; use schedule for times of day");
      }
      Duration period = trigger.get("every").as(Duration.class);
      if (period.toSeconds() < 1 || period.toMillisPart() != 0) {
        throw trigger.get("every").error("must be a whole number of seconds, and at least 1s");
      }
      return new Every(period);
    }
    String zone = timezone.as(String.class, "UTC");
    if (!ZoneId.getAvailableZoneIds().contains(zone)) {
      throw timezone.error(
          Spelling.quote(zone) + " is no time zone; write one such as Europe/Berlin or UTC");
    }
    String expression = cron.as(String.class);
    try {
      return new CronSchedule(expression, ZoneId.of(zone));
    } catch (InvalidInputException e) {
      throw cron.error(String.valueOf(e.getMessage()));
    }
  }

  /** Counted from 1970 in UTC, so that no restart moves it. */
  record Every(Duration period) implements Schedule {
    @Override
    public Instant next(Instant time) {
      long seconds = period.toSeconds();
      return Instant.ofEpochSecond((time.getEpochSecond() / seconds + 1) * seconds);
    }

    @Override
    public String toString() {
      return "every " + Durations.format(period);
    }
  }
}
