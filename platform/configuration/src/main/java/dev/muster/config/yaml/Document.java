package dev.muster.config.yaml;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One request as a file holds it, and where.
 *
 * @param lines the line of each key, by its dotted path such as {@code budget.tokens}
 */
public record Document(JsonNode value, int line, Map<String, Integer> lines) {
  private static final Pattern PLACE =
      Pattern.compile("(?:([\\w.]+)\\S*: )?(?:unknown key '([^']*)')?");

  /** Finds the line of a problem whose message leads with a path, or names an unknown key. */
  public BadLine locate(String problem) {
    Matcher place = PLACE.matcher(problem);
    String path = place.lookingAt() ? Objects.toString(place.group(1), "") : "";
    String key = Objects.toString(place.group(2), "");
    String full = path.isEmpty() || key.isEmpty() ? path + key : path + "." + key;
    return new BadLine(lines.getOrDefault(full, line), problem);
  }
}
