package dev.muster.schemas.common;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.schemas.json.PlainJson;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CommonTest {
  @ParameterizedTest
  @CsvSource({"500ms,500ms", "1.5s,1s500ms", "90 S,1m30s", "1h 30m,1h30m", "48h,2d", "0,0s"})
  void durationIsReadAsPeopleWriteIt(String text, String shown) {
    assertThat(Durations.format(Durations.parse(text))).isEqualTo(shown);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "30", "-1s", "2 months", "1,5s", "0.1ms", "999999999999999d", "s"})
  void doubtfulDurationIsRefused(String text) {
    assertThatThrownBy(() -> Durations.parse(text)).isInstanceOf(InvalidInputException.class);
  }

  @Test
  void unknownWordGetsTheNearestOrElseTheChoices() {
    List<String> known = List.of("goal", "agent", "hard_timeout");

    assertThat(Spelling.nearest("gaol", known)).contains("goal");
    assertThat(Spelling.nearest("timeout", known)).contains("hard_timeout");
    assertThat(Spelling.unknown("key", "\033[2J", known))
        .isEqualTo("unknown key '?[2J'; expected one of agent, goal, hard_timeout");
  }

  @Test
  void canonicalJsonIgnoresOrderSpacingAndNumberSpelling() {
    assertThat(Hashes.canonical(PlainJson.parse("{\"b\": [1.0, 1e2, 1e999999], \"a\": \"\\n\"}")))
        .isEqualTo("{\"a\":\"\\n\",\"b\":[1,100,1E+999999]}");
    assertThat(Hashes.ofJson(PlainJson.parse("1")))
        .isNotEqualTo(Hashes.ofJson(PlainJson.parse("\"1\"")));
  }

  @Test
  void backoffGrowsToItsCap() {
    Backoff doubling = Backoff.exponential(ofSeconds(1), ofSeconds(10));

    assertThat(List.of(1, 2, 4, 5, Integer.MAX_VALUE))
        .map(retry -> doubling.delay(retry).toSeconds())
        .containsExactly(1L, 2L, 8L, 10L, 10L);
    assertThat(Backoff.linear(ofSeconds(1), ofSeconds(10)).delay(3)).isEqualTo(ofSeconds(3));
  }

  @Test
  void jitterDependsOnlyOnTheSeed() {
    Backoff backoff = Backoff.exponential(ofSeconds(1), ofSeconds(10));

    assertThat(backoff.delay(1, 42)).isEqualTo(backoff.delay(1, 42));
    assertThat(LongStream.range(0, 100).mapToObj(seed -> backoff.delay(1, seed)).distinct())
        .hasSizeGreaterThan(50)
        .allSatisfy(delay -> assertThat(delay).isBetween(ofMillis(500), ofSeconds(1)));
  }
}
