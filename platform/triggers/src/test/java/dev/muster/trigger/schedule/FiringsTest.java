package dev.muster.trigger.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.trigger.SchedulePosition;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class FiringsTest {
  private static final Schedule HOURLY = new Schedule.Every(Duration.ofHours(1));
  private static final SchedulePosition STORED = new SchedulePosition("every 1h", at("01:00"), 2L);

  @Test
  void restartGoesOnFromTheLastFiring() {
    assertThat(Firings.resume(HOURLY, STORED, at("05:30"))).isEqualTo(STORED);
  }

  @Test
  void newOrEditedScheduleMakesUpForNothing() {
    Schedule edited = new Schedule.Every(Duration.ofMinutes(10));

    assertThat(Firings.resume(HOURLY, null, at("05:30")))
        .isEqualTo(new SchedulePosition("every 1h", at("05:30"), 0L));
    assertThat(Firings.resume(edited, STORED, at("05:30")))
        .isEqualTo(new SchedulePosition("every 10m", at("05:30"), 2L));
  }

  @Test
  void everyFiringThatMadeNoTaskIsCounted() {
    assertThat(Firings.advance(HOURLY, STORED, at("02:00"), true).getSkipped()).isEqualTo(2);
    assertThat(Firings.advance(HOURLY, STORED, at("02:00"), false).getSkipped()).isEqualTo(3);
    assertThat(Firings.advance(HOURLY, STORED, at("05:00"), true))
        .isEqualTo(new SchedulePosition("every 1h", at("05:00"), 5L));
  }

  private static Instant at(String time) {
    return Instant.parse("2026-05-01T" + time + ":00Z");
  }
}
