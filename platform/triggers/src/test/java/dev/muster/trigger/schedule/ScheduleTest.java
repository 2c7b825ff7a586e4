package dev.muster.trigger.schedule;

import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.trigger.Snippets;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScheduleTest {
  @ParameterizedTest(name = "{0}")
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a skipped time fires at the jump | 30 2 * * *   | Europe/Berlin       | 2026-03-28T12:00Z | 2026-03-29T03:00+02:00 2026-03-30T02:30+02:00
          skipped times fire once together | */20 2,3 * * * | Europe/Berlin     | 2026-03-28T12:00Z | 2026-03-29T03:00+02:00 2026-03-29T03:20+02:00
          a repeated time fires once       | 30 2 * * *   | Europe/Berlin       | 2026-10-24T12:00Z | 2026-10-25T02:30+02:00 2026-10-26T02:30+01:00
          nor after a start in the repeat  | 30 2 * * *   | Europe/Berlin       | 2026-10-25T01:10Z | 2026-10-26T02:30+01:00
          hourly goes through the repeat   | 0 * * * *    | Europe/Berlin       | 2026-10-24T23:30Z | 2026-10-25T02:00+02:00 2026-10-25T02:00+01:00 2026-10-25T03:00+01:00
          hourly adds none at the jump     | 30 0-23 * * * | America/New_York   | 2026-03-08T06:00Z | 2026-03-08T01:30-05:00 2026-03-08T03:30-04:00
          a skipped midnight               | 0 0 * * *    | America/Santiago    | 2026-09-05T12:00Z | 2026-09-06T01:00-03:00 2026-09-07T00:00-03:00
          a jump of half an hour           | 15 2 * * *   | Australia/Lord_Howe | 2026-10-03T00:00Z | 2026-10-04T02:30+11:00 2026-10-05T02:15+11:00
          hourly on a day after a change   | 0 * 1 7 *    | Europe/Berlin       | 2026-01-01T00:00Z | 2026-07-01T00:00+02:00 2026-07-01T01:00+02:00
          a leap day                       | 0 0 29 2 *   | UTC                 | 2026-01-01T00:00Z | 2028-02-29T00:00Z 2032-02-29T00:00Z
          """)
  void firesAt(String name, String cron, String zone, String from, String expected) {
    List<Instant> firings = Stream.of(expected.split(" ")).map(ScheduleTest::at).toList();
    Schedule schedule = new CronSchedule(cron, ZoneId.of(zone));

    assertThat(Stream.iterate(schedule.next(at(from)), schedule::next).limit(firings.size()))
        .containsExactlyElementsOf(firings);
  }

  @Test
  void daysMatchAsInCron() {
    assertDays("* * MON-FRI", day -> weekday(day) <= 5);
    assertDays("* * 0", day -> weekday(day) == 7);
    assertDays("* * 7", day -> weekday(day) == 7);
    assertDays("* * 5-7", day -> weekday(day) >= 5);
    assertDays("* * 0-2", day -> weekday(day) % 7 <= 2);
    assertDays("* * 0-6", day -> true);
    assertDays("* * sat,sun", day -> weekday(day) >= 6);
    assertDays("* * SUN-THU", day -> weekday(day) % 7 <= 4);
    assertDays("* * */2", day -> weekday(day) % 7 % 2 == 0);
    assertDays("31 * *", day -> day.getDayOfMonth() == 31);
    assertDays("*/10 * *", day -> day.getDayOfMonth() % 10 == 1);
    assertDays("1 */3 *", day -> day.getDayOfMonth() == 1 && day.getMonthValue() % 3 == 1);
    assertDays("1 jan,JUL *", day -> day.getDayOfMonth() == 1 && day.getMonthValue() % 6 == 1);
    assertDays("13 * 5", day -> day.getDayOfMonth() == 13 || weekday(day) == 5);
    assertDays("30,31 * 1", day -> day.getDayOfMonth() >= 30 || weekday(day) == 1);
  }

  @Test
  void everyIsCountedFromTheEpochAndNotFromTheStart() {
    Schedule schedule = read("every: 10m");

    assertThat(schedule.next(at("2026-05-01T10:03:07.5Z"))).isEqualTo(at("2026-05-01T10:10Z"));
    assertThat(schedule.next(at("2026-05-01T10:10Z"))).isEqualTo(at("2026-05-01T10:20Z"));
    assertThat(schedule).hasToString("every 10m");
  }

  @Test
  void findsTheLastOfManyMissedFirings() {
    Schedule schedule = read("schedule: '*/5 9-17 * * *', timezone: Asia/Kolkata");
    Instant last = at("2026-05-01T17:55+05:30");

    assertThat(schedule.latest(at("2020-01-01T00:00Z"), at("2026-05-01T20:00Z"))).contains(last);
    assertThat(schedule.latest(last.minusMillis(1), last)).contains(last);
    assertThat(schedule.latest(last, at("2026-05-01T20:00Z"))).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          schedule: '0 0 2 * * *'                      | five fields
          schedule: '61 * * * *'                       | 61
          schedule: '*/0 * * * *'                      | schedule
          schedule: '0 22-2 * * *'                     | schedule
          schedule: '0 0 30 2 *'                       | never comes
          schedule: '0 0 * * *', timezone: Berlin      | no time zone
          every: 10m, timezone: UTC                    | no effect
          every: 1500ms                                | whole number of seconds
          every: 0s                                    | every
          """)
  void refuses(String settings, String cause) {
    assertThatThrownBy(() -> read(settings))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(cause);
  }

  private static void assertDays(String days, Predicate<LocalDate> matches) {
    Schedule schedule = new CronSchedule("0 12 " + days, UTC);
    LocalDate first = LocalDate.of(2027, 1, 1);
    List<LocalDate> expected = first.datesUntil(first.plusYears(2)).filter(matches).toList();

    assertThat(
            Stream.iterate(schedule.next(first.atStartOfDay().toInstant(UTC)), schedule::next)
                .limit(expected.size())
                .map(firing -> LocalDate.ofInstant(firing, UTC)))
        .as(days)
        .containsExactlyElementsOf(expected);
  }

  private static int weekday(LocalDate day) {
    return day.getDayOfWeek().getValue();
  }

  private static Schedule read(String settings) {
    return Schedule.read(Snippets.node(settings, Map.of()));
  }

  private static Instant at(String time) {
    return OffsetDateTime.parse(time).toInstant();
  }
}
