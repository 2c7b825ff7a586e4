package dev.muster.scheduler.audit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Where the recorded decisions and a replay part ways.
 *
 * @param offset in the decisions topic
 * @param recorded the event there, or JSON null if there is none that can be read
 * @param replayed the event that the replay gave, or JSON null if it gave none
 */
public record Difference(long offset, String summary, JsonNode recorded, JsonNode replayed) {

  static Difference between(long offset, @Nullable Event recorded, @Nullable Event replayed) {
    JsonNode was = recorded == null ? NullNode.instance : PlainJson.toTree(recorded);
    JsonNode now = replayed == null ? NullNode.instance : PlainJson.toTree(replayed);
    String summary;
    if (replayed == null) {
      summary = "no command accounts for this record";
    } else if (recorded == null) {
      summary = "the decision is missing, or cannot be read";
    } else {
      summary = firstDifference("", was, now);
    }
    return new Difference(offset, summary, was, now);
  }

  private static String firstDifference(String path, JsonNode was, JsonNode now) {
    if (was.isObject() && now.isObject()) {
      Set<String> names = new LinkedHashSet<>();
      was.fieldNames().forEachRemaining(names::add);
      now.fieldNames().forEachRemaining(names::add);
      for (String name : names) {
        if (!was.path(name).equals(now.path(name))) {
          String inner = path.isEmpty() ? name : path + "." + name;
          return firstDifference(inner, was.path(name), now.path(name));
        }
      }
      return "the two differ only in how a JSON value is written";
    }
    return path + " was recorded as " + shown(was) + ", but the replay gives " + shown(now);
  }

  private static String shown(JsonNode value) {
    return Spelling.quote(value.isValueNode() ? value.asText() : value.toString());
  }
}
