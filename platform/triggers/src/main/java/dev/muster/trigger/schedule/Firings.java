package dev.muster.trigger.schedule;

import dev.muster.schemas.trigger.SchedulePosition;
import java.time.Instant;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps account of which firings of a schedule have been dealt with. */
public final class Firings {
  /** Counting more in one step would hold up the firing that is due. */
  private static final int MOST_COUNTED = 100_000;

  private Firings() {}

  /** A schedule that is new, or edited, has missed nothing before now. */
  public static SchedulePosition resume(
      Schedule schedule, @Nullable SchedulePosition stored, Instant now) {
    if (stored == null) {
      return new SchedulePosition(schedule.toString(), now, 0L);
    }
    return stored.getSchedule().equals(schedule.toString())
        ? stored
        : new SchedulePosition(schedule.toString(), now, stored.getSkipped());
  }

  /** Moves past the firing at {@code due}, which has taken the place of all before it. */
  public static SchedulePosition advance(
      Schedule schedule, SchedulePosition before, Instant due, boolean started) {
    long missed =
        Stream.iterate(schedule.next(before.getUntil()), due::isAfter, schedule::next)
            .limit(MOST_COUNTED)
            .count();
    return new SchedulePosition(
        before.getSchedule(), due, before.getSkipped() + missed + (started ? 0 : 1));
  }
}
