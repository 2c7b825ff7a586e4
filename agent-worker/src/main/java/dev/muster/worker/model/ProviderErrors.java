package dev.muster.worker.model;

import dev.muster.worker.model.ModelException.Kind;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sorts providers' error replies. The status alone misleads: a 429 can mean an empty account. */
final class ProviderErrors {
  private static final Pattern OUT_OF_MONEY =
      Pattern.compile(
          "insufficient_quota|billing_error|credit.balance|spend.limit|usage_limit_exceeded|specified.*usage limits");
  private static final Pattern TOO_LONG =
      Pattern.compile(
          "context_length_exceeded|exceed_context_size|prompt is too long|maximum context length|exceeds? (the )?context (window|limit)");
  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);

  private ProviderErrors() {}

  static Kind classify(int status, String body) {
    String text = body.toLowerCase(Locale.ROOT);
    if (status == 402 || OUT_OF_MONEY.matcher(text).find()) {
      return Kind.QUOTA;
    }
    if (status == 413 || TOO_LONG.matcher(text).find()) {
      return Kind.CONTEXT_OVERFLOW;
    }
    return switch (status) {
      case 401 -> Kind.CREDENTIALS;
      case 403 -> Kind.PERMISSION;
      case 200 -> Kind.LOST;
      case 408, 409, 429 -> Kind.UNAVAILABLE;
      default -> status >= 500 ? Kind.UNAVAILABLE : Kind.REJECTED;
    };
  }

  /** Reads a Retry-After header, which is either seconds or a date. */
  static @Nullable Duration retryAfter(String header, Instant now) {
    Duration pause;
    try {
      pause =
          header.matches("\\d{1,9}(\\.\\d+)?")
              ? Duration.ofMillis(Math.round(Double.parseDouble(header) * 1000))
              : Duration.between(
                  now,
                  ZonedDateTime.parse(header, DateTimeFormatter.RFC_1123_DATE_TIME).toInstant());
    } catch (DateTimeParseException e) {
      return null;
    }
    return pause.isNegative() ? null : Collections.min(List.of(pause, LONGEST_PAUSE));
  }
}
