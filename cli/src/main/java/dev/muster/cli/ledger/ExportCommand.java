package dev.muster.cli.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.stack.Stack;
import dev.muster.cli.stack.StackCommand;
import dev.muster.schemas.rows.CellText;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "export",
    description = "Write a table as CSV or JSON Lines, failed rows and their reasons included.")
final class ExportCommand extends StackCommand {
  private static final String COMPLETE = "_complete";
  private static final String PROBLEM = "_problem";

  enum Format {
    CSV,
    JSONL
  }

  @Mixin private Selection selection;

  @Option(
      names = "--format",
      description = "csv or jsonl. By default jsonl with --json or a .jsonl file, else csv.")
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
    if (output.isJson() && format == Format.CSV && file == null) {
      throw CliException.badInput("--json leaves no room for CSV on stdout; add --output FILE.");
    }
    LedgerTable table = selection.onlyTable(stack.api());
    Iterable<JsonNode> rows = selection.rows(stack.api(), table);
    if (file == null) {
      export(table, rows, output.isJson(), output::data);
      return Exit.OK;
    }
    // An export that fails half way must not look like a whole one.
    Path draft = file.resolveSibling(file.getFileName() + ".part");
    try {
      try (Writer writer = Files.newBufferedWriter(draft)) {
        export(table, rows, file.toString().endsWith(".jsonl"), line -> writer.write(line + "\n"));
      }
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
    return Exit.OK;
  }

  private void export(
      LedgerTable table, Iterable<JsonNode> rows, boolean jsonByDefault, Lines lines)
      throws IOException {
    boolean csv = format == null ? !jsonByDefault : format == Format.CSV;
    List<String> columns =
        Stream.concat(table.columns().stream(), Stream.of(COMPLETE, PROBLEM)).distinct().toList();
    if (csv) {
      lines.add(CsvLine.of(columns.stream()));
    }
    for (JsonNode row : rows) {
      boolean complete = row.path("complete").asBoolean();
      ObjectNode values =
          ((ObjectNode) row.path("values"))
              .put(COMPLETE, complete)
              .put(PROBLEM, complete ? null : LedgerTable.problem(row));
      lines.add(
          csv
              ? CsvLine.of(columns.stream().map(column -> text(values.path(column))))
              : values.toString());
    }
  }

  /** A number keeps the digits that it was written with. */
  private static String text(JsonNode value) {
    return value.isNumber() ? value.asText() : CellText.of(value);
  }
}
