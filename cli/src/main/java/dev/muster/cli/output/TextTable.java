package dev.muster.cli.output;

import java.util.ArrayList;
import java.util.List;

/** Rows of text in aligned columns under a header. */
public final class TextTable {
  private static final int CELL_LIMIT = 200;
  private static final int GAP = 2;

  private final List<List<String>> rows = new ArrayList<>();

  public TextTable(String... headers) {
    row(headers);
  }

  public void row(String... cells) {
    row(List.of(cells));
  }

  public void row(List<String> cells) {
    rows.add(
        cells.stream()
            .map(cell -> cell.isEmpty() ? "-" : SafeText.line(cell, CELL_LIMIT))
            .toList());
  }

  /** Whether there is nothing under the header. */
  public boolean isEmpty() {
    return rows.size() == 1;
  }

  List<String> lines() {
    int[] widths = new int[rows.stream().mapToInt(List::size).max().orElse(0)];
    for (List<String> row : rows) {
      for (int column = 0; column < row.size(); column++) {
        widths[column] = Math.max(widths[column], SafeText.width(row.get(column)));
      }
    }
    return rows.stream().map(row -> align(row, widths)).toList();
  }

  private static String align(List<String> row, int[] widths) {
    var line = new StringBuilder();
    for (int column = 0; column < row.size(); column++) {
      String cell = row.get(column);
      line.append(cell).repeat(' ', widths[column] - SafeText.width(cell) + GAP);
    }
    return line.toString().stripTrailing();
  }
}
