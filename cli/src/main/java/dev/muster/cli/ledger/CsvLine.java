package dev.muster.cli.ledger;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Writes cells so that a spreadsheet shows each one, and evaluates none. */
final class CsvLine {
  /** Spreadsheets skip leading blanks, and some take the full-width signs too. */
  private static final String STARTS_FORMULA =
      "(?s)[\\s\\p{Z}\\p{C}]*[=+\\-@\uFF1D\uFF0B\uFF0D\uFF20].*|[\\t\\r].*";

  private static final String NUMBER = "[-+]?\\d+([.,]\\d+)?([eE][-+]?\\d+)?";

  private CsvLine() {}

  static String of(Stream<String> cells) {
    return cells.map(CsvLine::cell).collect(Collectors.joining(","));
  }

  private static String cell(String text) {
    String safe = text.matches(STARTS_FORMULA) && !text.matches(NUMBER) ? "'" + text : text;
    // A spreadsheet that splits at semicolons or tabs sees a new cell there, quotes or not.
    safe = safe.replaceAll("([;\\t\\r\\n])(?=[ \"]*[=+\\-@])", "$1'");
    return safe.matches("(?s).*[\",;\\s].*") ? '"' + safe.replace("\"", "\"\"") + '"' : safe;
  }
}
