package dev.muster.models;

import dev.muster.api.ModelException;
import dev.muster.api.ModelException.Kind;
import dev.muster.schemas.http.RetryAfter;
import java.net.http.HttpHeaders;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sorts providers' error replies. The status alone misleads: a 429 can mean an empty account. */
final class ProviderErrors {
  private static final Pattern OUT_OF_MONEY =
      Pattern.compile(
          "insufficient_quota|billing_error|credit.balance|spend.limit|usage_limit_exceeded|specified.*usage limits");
  private static final Pattern TOO_LONG =
      Pattern.compile(
          String.join(
              "|",
              "context[ _](length|window|size|limit)[ _](has been |is |was )?exceed",
              "exceed_context_size",
              "maximum (context|prompt|input|model|sequence) (length|size|window)",
              "\\b(prompt|input|context|conversation|messages?)( is| was| are)? too (long|large)",
              "(exceed|(greater|longer|larger|more) than)[^.]{0,40}(context (window|limit|length|size)|model token limit)",
              "\\b(input|prompt)[ _](tokens?|length)[^.]{0,40}(exceed|too (long|large))",
              "too many (input |prompt )?tokens",
              "reduce the length of the (messages|prompt|input)",
              "range of input length",
              "tokens \\+ .max_new_tokens. must be"));

  /** A request that is larger than a whole minute's allowance never passes. */
  private static final Pattern ABOVE_RATE = Pattern.compile("request too large");

  private static final Pattern BUSY = Pattern.compile("overloaded|rate.limit|too many requests");

  /** llama.cpp answers 500 to a request for what it was not started with. */
  private static final Pattern UNSUPPORTED = Pattern.compile("input is not supported|requires --");

  private static final Pattern STATUS = Pattern.compile("\"(?:code|status)\":\"?([45]\\d\\d)\\b");
  private static final Pattern SERVER_FAULT = Pattern.compile("\"(api|server|internal)_error\"");
  private static final Pattern OUTPUT_LIMIT =
      Pattern.compile("max[_ ]?(completion|output|new)?[_ ]?tokens|(output|completion) tokens");

  private static final Duration LONGEST_PAUSE = Duration.ofMinutes(10);

  private ProviderErrors() {}

  /** The status that an error stands for, when it comes in a reply of the status 200. */
  static int statusIn(String error) {
    String text = error.toLowerCase(Locale.ROOT);
    if (BUSY.matcher(text).find()) {
      return 503;
    }
    Matcher stated = STATUS.matcher(text);
    if (stated.find()) {
      return Integer.parseInt(stated.group(1));
    }
    return SERVER_FAULT.matcher(text).find() ? 500 : 200;
  }

  /** Whether a request that allowed a shorter reply than {@code asked} might have passed. */
  static boolean refusesOutputLimit(ModelException error, int asked) {
    String text = String.valueOf(error.getMessage()).toLowerCase(Locale.ROOT);
    return switch (error.kind()) {
      case REJECTED, QUOTA -> OUTPUT_LIMIT.matcher(text).find();
      case CONTEXT_OVERFLOW ->
          Pattern.compile("\\b" + asked + "\\b").matcher(text).find()
              || ABOVE_RATE.matcher(text).find();
      default -> false;
    };
  }

  static Kind classify(int status, String body) {
    String text = body.toLowerCase(Locale.ROOT);
    if (status == 402 || OUT_OF_MONEY.matcher(text).find()) {
      return Kind.QUOTA;
    }
    // A limit on the rate of tokens is worded much like one on their number.
    if (status == 413 || (status == 429 ? ABOVE_RATE : TOO_LONG).matcher(text).find()) {
      return Kind.CONTEXT_OVERFLOW;
    }
    return switch (status) {
      case 401, 407 -> Kind.CREDENTIALS;
      case 403 -> Kind.PERMISSION;
      case 200 -> Kind.LOST;
      case 408, 409, 429 -> Kind.UNAVAILABLE;
      default ->
          status >= 500 && !UNSUPPORTED.matcher(text).find() ? Kind.UNAVAILABLE : Kind.REJECTED;
    };
  }

  static @Nullable Duration retryAfter(HttpHeaders headers, Instant now) {
    return RetryAfter.of(headers, now)
        .map(pause -> Collections.min(List.of(pause, LONGEST_PAUSE)))
        .orElse(null);
  }
}
