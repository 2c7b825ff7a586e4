package dev.muster.runtime.log;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.muster.schemas.common.Secrets;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Masks known secrets in printed lines, and whatever else has the shape of one. */
final class SecretMask {
  /** Masking a shorter value would mangle ordinary text, and protect little. */
  private static final int SHORTEST = 6;

  /** The longest first, since one secret may hold another. */
  private final Map<String, String> names =
      new TreeMap<>(
          Comparator.comparingInt(String::length).reversed().thenComparing(String::compareTo));

  SecretMask(Map<String, String> secrets) {
    secrets.forEach(
        (name, value) ->
            spellings(value)
                .filter(spelling -> spelling.length() >= SHORTEST)
                .forEach(spelling -> names.put(spelling, name)));
  }

  /** The lines of one secret may be printed at different times. */
  private static Stream<String> spellings(String value) {
    return Stream.concat(
        Stream.of(
            value,
            new String(JsonStringEncoder.getInstance().quoteAsString(value)),
            URLEncoder.encode(value, StandardCharsets.UTF_8)),
        value.lines().map(String::strip));
  }

  String apply(String text) {
    String masked = text;
    for (Map.Entry<String, String> secret : names.entrySet()) {
      masked = masked.replace(secret.getKey(), "[" + secret.getValue() + "]");
    }
    return Secrets.redact(masked);
  }
}
