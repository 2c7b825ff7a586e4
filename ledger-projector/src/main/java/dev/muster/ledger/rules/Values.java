package dev.muster.ledger.rules;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import java.util.List;

/** Reads, compares and shortens the values of cells. */
final class Values {
  private Values() {}

  static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }

  /** Reads JSON from a command. It must leave room for one more level, that of its row. */
  static JsonNode parse(String json) {
    try {
      JsonNode wrapped = PlainJson.parse("[" + json + "]");
      return wrapped.size() == 1 ? wrapped.get(0) : PlainJson.parse(json);
    } catch (InvalidInputException e) {
      throw new LedgerRefusal(LedgerRefusal.Code.INVALID, String.valueOf(e.getMessage()));
    }
  }

  /** Reads an array of objects. */
  static List<JsonNode> rows(String json, int limit) {
    JsonNode rows = parse(json);
    if (!rows.isArray() || !rows.valueStream().allMatch(JsonNode::isObject)) {
      throw new LedgerRefusal(LedgerRefusal.Code.INVALID, "Rows must be an array of objects.");
    }
    if (rows.size() > limit) {
      throw new LedgerRefusal(
          LedgerRefusal.Code.TOO_LARGE,
          "One write takes at most %d rows, not %d.".formatted(limit, rows.size()));
    }
    return rows.valueStream().toList();
  }

  /** Equality that ignores the order of fields and how a number is spelled. */
  static boolean same(JsonNode one, JsonNode other) {
    return one.equals(Values::compareScalars, other);
  }

  static String shorten(String text, int limit) {
    if (text.codePointCount(0, text.length()) <= limit) {
      return text;
    }
    return text.substring(0, text.offsetByCodePoints(0, limit)) + "...";
  }

  private static int compareScalars(JsonNode one, JsonNode other) {
    if (one.isNumber() && other.isNumber()) {
      return one.decimalValue().compareTo(other.decimalValue());
    }
    return one.equals(other) ? 0 : 1;
  }
}
