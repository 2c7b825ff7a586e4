package dev.muster.cli.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.output.CliException;
import dev.muster.schemas.rows.CellText;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.util.List;
import java.util.regex.Pattern;
import org.dhatim.fastexcel.Workbook;
import org.dhatim.fastexcel.Worksheet;

/** Writes a workbook whose cells have their types, so that a spreadsheet guesses nothing. */
final class XlsxSheet {
  private static final int MOST_ROWS = Worksheet.MAX_ROWS - 1;
  private static final int LONGEST_CELL = 32_767;
  private static final int EXACT_DIGITS = 15;

  /** With fifteen digits, this keeps a number within the range of a double. */
  private static final int LARGEST_SCALE = 290;

  private static final int ROWS_IN_MEMORY = 1_000;

  /** What XML cannot hold is written as {@code _x001B_}, so text of that form is escaped too. */
  private static final Pattern NEEDS_ESCAPE =
      Pattern.compile(
          "[\\x00-\\x08\\x0B\\x0C\\x0E-\\x1F\\uFFFE\\uFFFF\\p{Cs}]|_(?=x\\p{XDigit}{4})");

  private final Worksheet sheet;
  private final List<String> columns;

  private XlsxSheet(Worksheet sheet, List<String> columns) {
    this.sheet = sheet;
    this.columns = columns;
  }

  /** Each row is an object with the columns as its keys. */
  static void write(List<String> columns, Iterable<JsonNode> rows, OutputStream out)
      throws IOException {
    var workbook = new Workbook(out, "Muster", null);
    new XlsxSheet(workbook.newWorksheet("Rows"), columns).fill(rows);
    workbook.finish();
  }

  static void checkRows(long count) {
    if (count > MOST_ROWS) {
      throw tooLarge("A sheet holds at most " + MOST_ROWS + " rows, and this table has more");
    }
  }

  private void fill(Iterable<JsonNode> rows) throws IOException {
    sheet.freezePane(0, 1);
    for (int column = 0; column < columns.size(); column++) {
      sheet.width(column, Math.clamp(columns.get(column).length() + 2L, 22, 60));
      text(0, column, columns.get(column));
    }
    int number = 0;
    for (JsonNode row : rows) {
      checkRows(++number);
      for (int column = 0; column < columns.size(); column++) {
        cell(number, column, row.path(columns.get(column)));
      }
      if (number % ROWS_IN_MEMORY == 0) {
        sheet.flush();
      }
    }
  }

  private void cell(int row, int column, JsonNode value) {
    if (value.isBoolean()) {
      sheet.value(row, column, value.booleanValue());
    } else if (value.isNumber() && isExact(value.decimalValue())) {
      sheet.value(row, column, value.decimalValue());
      if (value.isIntegralNumber()) {
        // The general format shows twelve digits or more with an exponent.
        sheet.style(row, column).format("0").set();
      }
    } else if (!value.isNull() && !value.isMissingNode()) {
      text(row, column, CellText.of(value));
    }
  }

  /** A spreadsheet rounds any other number. */
  private static boolean isExact(BigDecimal number) {
    return number.precision() <= EXACT_DIGITS && Math.abs(number.scale()) <= LARGEST_SCALE;
  }

  private void text(int row, int column, String text) {
    if (text.length() > LONGEST_CELL) {
      throw tooLarge(
          "A cell holds at most %d characters, and '%s' in row %d has %d"
              .formatted(LONGEST_CELL, columns.get(column), row, text.length()));
    }
    String escaped =
        NEEDS_ESCAPE
            .matcher(text)
            .replaceAll(odd -> "_x%04X_".formatted((int) odd.group().charAt(0)));
    // Shared strings stay in memory to the end, but only they keep the blanks around a text.
    if (text.equals(text.strip())) {
      sheet.inlineString(row, column, escaped);
    } else {
      sheet.value(row, column, escaped);
    }
    // So that it stays text when someone edits the cell.
    sheet.style(row, column).format("@").set();
  }

  private static CliException tooLarge(String why) {
    return CliException.badInput(why + ". Narrow it with --where, or use --format jsonl.");
  }
}
