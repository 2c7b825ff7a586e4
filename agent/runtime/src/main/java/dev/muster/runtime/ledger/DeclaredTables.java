package dev.muster.runtime.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Ledger;
import dev.muster.api.TaskContext;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.ColumnSpec;
import dev.muster.schemas.ledger.LedgerState;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.RowPage;
import dev.muster.schemas.ledger.TableSpec;
import dev.muster.schemas.ledger.TableState;
import dev.muster.schemas.rows.CellText;
import dev.muster.schemas.task.Gap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * The tables that a request names: registered before its agent starts, and complete before it
 * succeeds.
 */
public final class DeclaredTables {
  private static final int NAMED_ROWS = 100;

  private DeclaredTables() {}

  public static void register(TaskContext context) {
    List<TableSpec> tables = context.request().getTables();
    if (!tables.isEmpty() && context.restored().isEmpty()) {
      context.ledger().register(tables);
    }
  }

  /**
   * What the tables still lack. This is no journalled step, because the answer has to be fresh each
   * time that a resumed task reports.
   */
  public static List<Gap> gaps(TaskContext context, LedgerLink link) throws InterruptedException {
    List<String> names = context.request().getTables().stream().map(TableSpec::getName).toList();
    if (names.isEmpty()) {
      return List.of();
    }
    String ledger = context.ledger().name();
    List<TableState> tables =
        link.read(ledger, "")
            .map(state -> PlainJson.fromReply(state, LedgerState.class).getTables())
            .orElse(List.of());
    var gaps = new ArrayList<Gap>();
    for (TableState table : tables) {
      String name = table.getSpec().getName();
      if (names.contains(name) && table.getIncomplete() > 0) {
        JsonNode page =
            link.read(ledger, TaskLedger.route(new Ledger.Selection(name, Map.of(), true, null)))
                .orElseThrow();
        List<Row> rows =
            PlainJson.fromReply(page, RowPage.class).getRows().stream().limit(NAMED_ROWS).toList();
        rows.forEach(row -> gaps.add(gap(row)));
        if (table.getIncomplete() > rows.size()) {
          gaps.add(
              new Gap(
                  name, (table.getIncomplete() - rows.size()) + " more rows are not complete."));
        }
      } else if (names.contains(name) && table.getRows() == 0 && needsRows(table.getSpec())) {
        gaps.add(new Gap(name, "The table has required columns, and no rows."));
      }
    }
    return gaps;
  }

  /** A table without a key collects whatever comes, which may be nothing. */
  private static boolean needsRows(TableSpec table) {
    return !table.getKey().isEmpty()
        && table.getColumns().stream().anyMatch(ColumnSpec::getRequired);
  }

  private static Gap gap(Row row) {
    String key = CellText.ofKey(PlainJson.parse(row.getKey()));
    String why =
        row.getConflicts().isEmpty()
            ? "missing " + String.join(", ", row.getMissing())
            : "conflict in " + String.join(", ", row.getConflicts());
    return new Gap(
        row.getTable() + ": " + (key.isEmpty() ? "row " + row.getNumber() : key),
        Objects.requireNonNullElse(row.getError(), why));
  }
}
