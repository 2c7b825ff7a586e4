package dev.muster.worker.batch;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/**
 * Reads delimited text. The key's columns show which line is the header and which separator it
 * uses, so neither is guessed from the look of the data.
 */
final class CsvRows {
  private static final List<Character> SEPARATORS = List.of(',', ';', '\t', '|');
  private static final int LINES_BEFORE_HEADER = 30;
  private static final Pattern TOTAL =
      Pattern.compile("(?iu)((grand )?totals?|sum|summe|gesamt|合计|总计|合計) ?[:：]?");

  private final String text;
  private final List<String> key;
  private final List<String> named;

  private record Line(char separator, long number, List<String> cells) {
    long filled() {
      return cells.stream().filter(cell -> !cell.isEmpty()).count();
    }
  }

  /** {@code named} are all the columns that the task names, the key's included. */
  CsvRows(String text, List<String> key, List<String> named) {
    this.text = text;
    this.key = key;
    this.named = named;
  }

  void read(Consumer<SourceRow> rows) {
    Line header = header();
    List<String> names = CsvHeader.names(header.cells(), key, named, header.number());
    var last = new AtomicReference<>(header);
    scan(
        header.separator(),
        line -> {
          if (line.number() < header.number()) {
            checkIsTitle(line, header);
          } else if (!line.cells().equals(header.cells())) {
            rows.accept(row(line, names));
            last.set(line);
          }
          return true;
        });
    Line end = Objects.requireNonNull(last.get());
    if (end.number() > header.number() + 1) {
      checkIsNoTotal(end);
    }
  }

  private Line header() {
    var first = new ArrayList<Line>();
    Optional<InvalidInputException> unreadable = Optional.empty();
    for (char separator : SEPARATORS) {
      try {
        scan(
            separator,
            line -> {
              first.add(line);
              return line.number() < LINES_BEFORE_HEADER && !CsvHeader.hasAll(line.cells(), key);
            });
      } catch (InvalidInputException e) {
        // Quotes that are sound under the file's own separator are broken under the others.
        unreadable = unreadable.or(() -> Optional.of(e));
      }
    }
    // Of two equal lines, max keeps the first.
    Comparator<Line> byWidth = Comparator.comparingLong(Line::filled);
    Optional<Line> header =
        first.stream().filter(line -> CsvHeader.hasAll(line.cells(), key)).max(byWidth);
    if (header.isPresent()) {
      return header.get();
    }
    throw first.stream()
        .max(byWidth)
        .map(this::missingKey)
        .orElse(unreadable.orElse(new InvalidInputException("the file is empty")));
  }

  private InvalidInputException missingKey(Line likely) {
    String missing =
        key.stream()
            .filter(name -> CsvHeader.find(likely.cells(), name).isEmpty())
            .findFirst()
            .orElseThrow();
    return new InvalidInputException(
        "no row has the key column %s: the header on line %d has %s"
            .formatted(
                Spelling.quote(missing),
                likely.number(),
                likely.cells().stream()
                    .limit(LINES_BEFORE_HEADER)
                    .map(Spelling::quote)
                    .collect(Collectors.joining(", "))));
  }

  private static void checkIsTitle(Line line, Line header) {
    if (header.filled() > 1 && line.filled() >= header.filled()) {
      throw new InvalidInputException(
          "line %d is as wide as the header on line %d, so it may be a row; move it below the header or delete it"
              .formatted(line.number(), header.number()));
    }
  }

  private static void checkIsNoTotal(Line last) {
    String label = last.cells().stream().filter(cell -> !cell.isEmpty()).findFirst().orElseThrow();
    if (last.filled() > 1 && TOTAL.matcher(label).matches()) {
      throw new InvalidInputException(
          "line %d starts with %s, so it may be a sum of the rows; delete it, or move it up if it is a row"
              .formatted(last.number(), Spelling.quote(label)));
    }
  }

  private static SourceRow row(Line line, List<String> names) {
    ObjectNode values = JsonNodeFactory.instance.objectNode();
    for (int column = 0; column < Math.max(names.size(), line.cells().size()); column++) {
      String name = column < names.size() ? names.get(column) : "";
      if (column >= line.cells().size()) {
        if (!name.isEmpty()) {
          throw new InvalidInputException(
              "line %d ends before the column %s; fill the row, or delete the line if it is a note"
                  .formatted(line.number(), Spelling.quote(name)));
        }
      } else if (!name.isEmpty()) {
        values.put(name, line.cells().get(column));
      } else if (!line.cells().get(column).isEmpty()) {
        throw new InvalidInputException(
            "line %d has %s in column %d, which has no name in the header; name the column, or quote the cell if it holds the separator"
                .formatted(line.number(), Spelling.quote(line.cells().get(column)), column + 1));
      }
    }
    return new SourceRow(line.number(), values);
  }

  /** Gives each line that is not empty to {@code more}, until it returns false. */
  private void scan(char separator, Predicate<Line> more) {
    CSVFormat format =
        CSVFormat.RFC4180.builder().setDelimiter(separator).setIgnoreSurroundingSpaces(true).get();
    long number = 1;
    try (CSVParser parser = CSVParser.parse(text, format)) {
      for (CSVRecord record : parser) {
        var line = new Line(separator, number, record.stream().map(CsvRows::trim).toList());
        if (line.filled() > 0 && !more.test(line)) {
          return;
        }
        number = parser.getCurrentLineNumber() + 1;
      }
    } catch (IOException | UncheckedIOException e) {
      throw new InvalidInputException(
          "line %d has a quote that is not closed, or text after a closing quote".formatted(number),
          e);
    }
  }

  /** Unlike {@link String#strip}, also removes the non-breaking spaces that pasted cells carry. */
  private static String trim(String cell) {
    int start = 0;
    int end = cell.length();
    while (start < end && isBlank(cell.charAt(start))) {
      start++;
    }
    while (start < end && isBlank(cell.charAt(end - 1))) {
      end--;
    }
    return cell.substring(start, end);
  }

  private static boolean isBlank(char c) {
    return Character.isWhitespace(c) || Character.isSpaceChar(c) || c == '\u200B' || c == '\uFEFF';
  }
}
