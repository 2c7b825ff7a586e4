package dev.muster.runtime.log;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.muster.schemas.common.Secrets;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Comparator;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Replaces known secrets by their names, in the spellings that programs print them in. */
public final class SecretMask {
  /** Masking a shorter value would mangle ordinary text, and protect little. */
  private static final int SHORTEST = 6;

  /** The longest first, since one secret may hold another. */
  private final Map<String, String> names =
      new TreeMap<>(
          Comparator.comparingInt(String::length).reversed().thenComparing(String::compareTo));

  public SecretMask(Map<String, String> secrets) {
    secrets.forEach((name, value) -> add(name, spellings(value)));
  }

  /** For a log, where the lines of one secret may be printed at different times. */
  static SecretMask forLines(Map<String, String> secrets) {
    var mask = new SecretMask(secrets);
    secrets.forEach((name, value) -> mask.add(name, value.lines().map(String::strip)));
    return mask;
  }

  private void add(String name, Stream<String> spellings) {
    spellings.filter(each -> each.length() >= SHORTEST).forEach(each -> names.put(each, name));
  }

  private static Stream<String> spellings(String value) {
    String json = new String(JsonStringEncoder.getInstance().quoteAsString(value));
    String ascii =
        json.chars()
            .mapToObj(c -> c < 128 ? Character.toString(c) : "\\u%04x".formatted(c))
            .collect(Collectors.joining());
    return value.length() < SHORTEST
        ? Stream.empty()
        : Stream.of(value, json, ascii, URLEncoder.encode(value, StandardCharsets.UTF_8));
  }

  /** Also masks whatever has the shape of a secret, which would spoil a result but not a log. */
  String apply(String text) {
    return Secrets.redact(hide(text));
  }

  public String hide(String text) {
    String masked = text;
    for (Map.Entry<String, String> secret : names.entrySet()) {
      masked = masked.replace(secret.getKey(), "[" + secret.getValue() + "]");
    }
    return masked;
  }
}
