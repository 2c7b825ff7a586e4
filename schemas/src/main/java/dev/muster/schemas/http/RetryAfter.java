package dev.muster.schemas.http;

import java.net.http.HttpHeaders;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Optional;

/** Reads how long a server asks to be left alone. */
public final class RetryAfter {
  private static final String NUMBER = "\\d{1,9}(\\.\\d+)?";

  private RetryAfter() {}

  /** From {@code retry-after-ms}, or else {@code Retry-After}, which is seconds or a date. */
  public static Optional<Duration> of(HttpHeaders headers, Instant now) {
    Optional<String> usual = headers.firstValue("Retry-After");
    return number(headers.firstValue("retry-after-ms"), 1)
        .or(() -> number(usual, 1000))
        .or(() -> usual.flatMap(date -> until(date, now)));
  }

  private static Optional<Duration> number(Optional<String> header, int unitMs) {
    return header
        .filter(text -> text.matches(NUMBER))
        .map(text -> Duration.ofMillis(Math.round(Double.parseDouble(text) * unitMs)));
  }

  private static Optional<Duration> until(String date, Instant now) {
    try {
      Instant then = ZonedDateTime.parse(date, DateTimeFormatter.RFC_1123_DATE_TIME).toInstant();
      return Optional.of(Duration.between(now, then)).filter(pause -> !pause.isNegative());
    } catch (DateTimeParseException e) {
      return Optional.empty();
    }
  }
}
