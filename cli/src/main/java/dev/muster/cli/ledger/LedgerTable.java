package dev.muster.cli.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.TextTable;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.rows.CellText;
import dev.muster.schemas.task.Report;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One table of a ledger, as the stack describes it, and how to show its rows. */
public final class LedgerTable {
  private static final int PAGE_ROWS = 1_000;
  private static final int PREVIEW_ROWS = 20;

  private final String ledger;
  private final JsonNode state;

  private LedgerTable(String ledger, JsonNode state) {
    this.ledger = ledger;
    this.state = state;
  }

  /** Shows people the table that a batch has filled, if it is small, and else how to see it. */
  public static void preview(Api api, Report batch, Output output) {
    if (batch.getOutput() == null) {
      return;
    }
    JsonNode filled = PlainJson.parse(batch.getOutput());
    String ledger = filled.path("ledger").asText();
    String name = filled.path("table").asText();
    for (LedgerTable table : all(api, ledger)) {
      if (table.name().equals(name) && table.size() <= PREVIEW_ROWS) {
        output.line("");
        table.show(api.pages(table.rowsPath(), "rows"), output);
      } else if (table.name().equals(name)) {
        output.line("See the rows with: muster ledger rows " + ledger);
      }
    }
  }

  static List<LedgerTable> all(Api api, String ledger) {
    return api.get(Route.LEDGER_TABLES.path(ledger))
        .path("tables")
        .valueStream()
        .map(state -> new LedgerTable(ledger, state))
        .toList();
  }

  String name() {
    return state.at("/spec/name").asText();
  }

  long size() {
    return state.path("rows").asLong();
  }

  /** The key, the other columns in order of appearance, and last those that must be filled. */
  List<String> columns() {
    var columns = new LinkedHashSet<>(texts(state.path("columns")));
    if (state.at("/spec/other_columns").asBoolean()) {
      state
          .at("/spec/columns")
          .valueStream()
          .map(column -> column.path("name").asText())
          .filter(name -> !key().contains(name))
          .forEach(columns::addLast);
    }
    return List.copyOf(columns);
  }

  /** Whether the column takes text only, so that a value typed as 7 is no number. */
  boolean isText(String column) {
    return state
        .at("/spec/columns")
        .valueStream()
        .anyMatch(
            spec ->
                spec.path("name").asText().equals(column)
                    && spec.path("type").asText().equals("TEXT"));
  }

  String rowsPath() {
    return Urls.with(Route.LEDGER_ROWS.path(ledger), "table", name(), "limit", PAGE_ROWS);
  }

  /** A value alone stands for the key, where the key is one column. */
  String condition(String typed) {
    return !typed.contains("=") && key().size() == 1 ? key().getFirst() + "=" + typed : typed;
  }

  void show(Iterable<JsonNode> rows, Output output) {
    List<String> columns = columns();
    var table =
        new TextTable(Stream.concat(columns.stream(), Stream.of("STATE")).toArray(String[]::new));
    output.list(
        rows,
        table,
        row -> {
          var cells = new ArrayList<String>();
          columns.forEach(column -> cells.add(CellText.of(row.path("values").path(column))));
          cells.add(row.path("complete").asBoolean() ? "complete" : problem(row));
          return cells;
        },
        "No rows.");
  }

  /** Why a row is not complete; empty if it is. */
  static String problem(JsonNode row) {
    var problems = new ArrayList<String>();
    if (row.hasNonNull("error")) {
      problems.add(row.path("error").asText());
    } else if (!row.path("missing").isEmpty()) {
      problems.add("missing " + String.join(", ", texts(row.path("missing"))));
    }
    for (String column : texts(row.path("conflicts"))) {
      problems.add(
          "conflict in %s: %s"
              .formatted(
                  column,
                  claims(row, column)
                      .map(claim -> claim.path("value").toString())
                      .distinct()
                      .collect(Collectors.joining(" or "))));
    }
    return String.join("; ", problems);
  }

  static Stream<JsonNode> claims(JsonNode row, String column) {
    return row.path("cells")
        .valueStream()
        .filter(cell -> cell.path("column").asText().equals(column))
        .flatMap(cell -> cell.path("claims").valueStream());
  }

  static String author(JsonNode author) {
    return author.path(author.path("task_id").asText().isEmpty() ? "agent" : "task_id").asText();
  }

  static List<String> texts(JsonNode array) {
    return array.valueStream().map(JsonNode::asText).toList();
  }

  private List<String> key() {
    return texts(state.at("/spec/key"));
  }
}
