package dev.muster.cli.output;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** Lays out any JSON value for reading: keys down the page, and like objects as a table. */
public final class Outline {
  private static final String INDENT = "  ";
  private static final int SHORT = 60;

  private Outline() {}

  public static List<String> of(JsonNode value) {
    if (isInline(value)) {
      return List.of(inline(value));
    }
    if (value.isValueNode()) {
      return value.asText().stripTrailing().lines().toList();
    }
    if (value.isArray()) {
      return isTable(value) ? table(value) : bullets(value);
    }
    List<String> lines = new ArrayList<>();
    value.forEachEntry(
        (key, field) -> {
          if (isInline(field)) {
            lines.add(SafeText.line(key) + ": " + inline(field));
          } else {
            lines.add(SafeText.line(key) + ":");
            of(field).forEach(line -> lines.add(INDENT + line));
          }
        });
    return lines;
  }

  private static boolean isInline(JsonNode value) {
    if (value.isValueNode()) {
      return !value.asText().strip().contains("\n");
    }
    return value.isEmpty()
        || (value.isArray()
            && value.valueStream().allMatch(element -> element.isValueNode() && isInline(element))
            && value.toString().length() <= SHORT);
  }

  private static String inline(JsonNode value) {
    if (value.isValueNode()) {
      return value.asText().strip();
    }
    return value.isEmpty()
        ? value.toString()
        : value.valueStream().map(Outline::inline).collect(Collectors.joining(", ", "[", "]"));
  }

  private static List<String> bullets(JsonNode array) {
    List<String> lines = new ArrayList<>();
    for (JsonNode element : array) {
      String mark = "- ";
      for (String line : of(element)) {
        lines.add(mark + line);
        mark = INDENT;
      }
    }
    return lines;
  }

  private static boolean isTable(JsonNode array) {
    List<String> columns = keys(array.get(0));
    return array.size() > 1
        && !columns.isEmpty()
        && array.valueStream().allMatch(row -> keys(row).equals(columns) && fitsInRow(row));
  }

  private static boolean fitsInRow(JsonNode row) {
    return row.valueStream().allMatch(cell -> isInline(cell) && inline(cell).length() <= SHORT);
  }

  private static List<String> table(JsonNode array) {
    var table = new TextTable(keys(array.get(0)).toArray(String[]::new));
    array.forEach(row -> table.row(row.valueStream().map(Outline::inline).toList()));
    return table.lines();
  }

  private static List<String> keys(JsonNode object) {
    return object.propertyStream().map(field -> field.getKey()).toList();
  }
}
