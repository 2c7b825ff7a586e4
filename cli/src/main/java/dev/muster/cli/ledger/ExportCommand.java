package dev.muster.cli.ledger;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.schemas.rows.CellText;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "export",
    description =
        "Write a table as CSV, JSON Lines or XLSX, failed rows and their reasons included.")
final class ExportCommand extends StackCommand {
  private static final String COMPLETE = "_complete";
  private static final String PROBLEM = "_problem";

  enum Format {
    CSV,
    JSONL,
    XLSX
  }

  @Mixin private Selection selection;

  @Option(
      names = "--format",
      description =
          "csv, jsonl, or xlsx for a spreadsheet. By default the file's ending, jsonl with --json,"
              + " else csv.")
  private @Nullable Format format;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "Write to this file, not to stdout.")
  private @Nullable Path file;

  private interface Lines {
    void add(String line) throws IOException;
  }

  @Override
  protected int run(Stack stack) throws IOException {
    Format chosen = format != null ? format : usualFormat();
    if (file == null && chosen == Format.XLSX) {
      throw CliException.badInput("A workbook is not text; add --output FILE.xlsx.");
    }
    if (file == null && chosen == Format.CSV && output.isJson()) {
      throw CliException.badInput("--json leaves no room for CSV on stdout; add --output FILE.");
    }
    LedgerTable table = selection.onlyTable(stack.api());
    if (chosen == Format.XLSX && !selection.filtersRows()) {
      XlsxSheet.checkRows(table.size());
    }
    List<String> columns =
        Stream.concat(table.columns().stream(), Stream.of(COMPLETE, PROBLEM)).distinct().toList();
    Iterable<JsonNode> stored = selection.rows(stack.api(), table);
    Iterable<JsonNode> rows =
        () ->
            StreamSupport.stream(stored.spliterator(), false).map(ExportCommand::values).iterator();
    if (file == null) {
      writeLines(chosen, columns, rows, output::data);
      return Exit.OK;
    }
    // An export that fails half way must not look like a whole one.
    Path draft = file.resolveSibling(file.getFileName() + ".part");
    try {
      try (var out = new BufferedOutputStream(Files.newOutputStream(draft))) {
        if (chosen == Format.XLSX) {
          XlsxSheet.write(columns, rows, out);
        } else {
          writeLines(chosen, columns, rows, line -> out.write((line + "\n").getBytes(UTF_8)));
        }
      }
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
    return Exit.OK;
  }

  private Format usualFormat() {
    if (file == null) {
      return output.isJson() ? Format.JSONL : Format.CSV;
    }
    String name = file.toString().toUpperCase(Locale.ROOT);
    return Stream.of(Format.values())
        .filter(each -> name.endsWith("." + each))
        .findFirst()
        .orElse(Format.CSV);
  }

  private static JsonNode values(JsonNode row) {
    boolean complete = row.path("complete").asBoolean();
    return ((ObjectNode) row.path("values"))
        .put(COMPLETE, complete)
        .put(PROBLEM, complete ? null : LedgerTable.problem(row));
  }

  private static void writeLines(
      Format format, List<String> columns, Iterable<JsonNode> rows, Lines lines)
      throws IOException {
    boolean csv = format == Format.CSV;
    if (csv) {
      lines.add(CsvLine.of(columns.stream()));
    }
    for (JsonNode row : rows) {
      lines.add(
          csv
              ? CsvLine.of(columns.stream().map(column -> text(row.path(column))))
              : row.toString());
    }
  }

  /** A number keeps the digits that it was written with. */
  private static String text(JsonNode value) {
    return value.isNumber() ? value.asText() : CellText.of(value);
  }
}
