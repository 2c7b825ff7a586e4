package dev.muster.cli.debug;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Report;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A trigger's task beside its repeat in a backtest.
 *
 * @param newCalls calls with effects that only the repeat wanted to make
 */
record ResultComparison(Report before, Report after, List<String> newCalls) {
  /** Numbers are equal whatever their spelling, as 1 and 1.0 are. */
  private static final Comparator<JsonNode> SAME =
      (one, other) ->
          one.isNumber() && other.isNumber()
              ? one.decimalValue().compareTo(other.decimalValue())
              : one.equals(other) ? 0 : 1;

  /** One field's two values. A field that one side lacks is a missing node there. */
  record Change(String field, JsonNode before, JsonNode after) {}

  /** The status, the reason, and each field of the output that differs. */
  List<Change> changes() {
    List<Change> changes = new ArrayList<>();
    compare("", compared(before), compared(after), changes);
    return changes;
  }

  boolean differs() {
    return !changes().isEmpty() || !newCalls.isEmpty();
  }

  ObjectNode toJson() {
    ObjectNode json =
        Api.body()
            .put("type", "record")
            .put("task_id", before.getTaskId())
            .put("differs", differs());
    json.set("before", side(before));
    json.set("after", side(after));
    ArrayNode changes = json.putArray("changes");
    for (Change change : changes()) {
      ObjectNode entry = changes.addObject().put("field", change.field());
      entry.set("before", change.before());
      entry.set("after", change.after());
      entry.properties().removeIf(side -> side.getValue().isMissingNode());
    }
    newCalls.forEach(json.putArray("new_calls")::add);
    return json;
  }

  private static ObjectNode side(Report report) {
    return PlainJson.toTree(report)
        .retain("task_id", "status", "reason", "summary", "output")
        .put("tokens", report.getUsage().getTokens())
        .put("cost_micros", report.getUsage().getCostMicros())
        .put("running_ms", report.getUsage().getRunningMs());
  }

  /** A report that has no output says all that it has to say in its summary. */
  private JsonNode compared(Report report) {
    boolean hasOutput = before.getOutput() != null || after.getOutput() != null;
    return PlainJson.toTree(report).retain("status", "reason", hasOutput ? "output" : "summary");
  }

  private static void compare(String path, JsonNode one, JsonNode other, List<Change> changes) {
    if (one.isObject() && other.isObject()) {
      Stream.concat(one.propertyStream(), other.propertyStream())
          .map(Map.Entry::getKey)
          .distinct()
          .forEach(
              key ->
                  compare(
                      path.isEmpty() ? key : path + "." + key,
                      one.path(key),
                      other.path(key),
                      changes));
    } else if (!one.equals(SAME, other)) {
      changes.add(new Change(path, one, other));
    }
  }
}
