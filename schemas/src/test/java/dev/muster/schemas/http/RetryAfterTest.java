package dev.muster.schemas.http;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpHeaders;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetryAfterTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      250  | 2                             | 250
      soon | 1.5                           | 1500
      ''   | Thu, 01 Jan 2026 00:00:30 GMT | 30000
      ''   | Wed, 31 Dec 2025 00:00:30 GMT | -1
      ''   | soon                          | -1
      """)
  void readsMillisecondsThenSecondsOrADate(String millis, String usual, long expected) {
    var headers =
        HttpHeaders.of(
            Map.of("Retry-After-Ms", List.of(millis), "Retry-After", List.of(usual)),
            (name, value) -> true);

    assertThat(
            RetryAfter.of(headers, Instant.parse("2026-01-01T00:00:00Z"))
                .map(Duration::toMillis)
                .orElse(-1L))
        .isEqualTo(expected);
  }
}
