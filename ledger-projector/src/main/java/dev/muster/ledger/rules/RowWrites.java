package dev.muster.ledger.rules;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.ledger.rules.LedgerRefusal.Code;
import dev.muster.schemas.ledger.ChangeKind;
import dev.muster.schemas.ledger.ResolveCell;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.TableSpec;
import dev.muster.schemas.ledger.TableState;
import dev.muster.schemas.ledger.WriteRows;
import java.util.ArrayList;
import java.util.List;

/** What agents write to a table, and how a person settles their disagreements. */
final class RowWrites {
  static final int ROWS = 1_000;

  private RowWrites() {}

  /** Returns the written cells that are now in conflict. */
  static List<String> write(LedgerEdit edit, WriteRows write) {
    TableState table = edit.table(write.getTable());
    edit.cite(write.getEvidence());
    var conflicts = new ArrayList<String>();
    for (JsonNode values : Values.rows(write.getRows(), ROWS)) {
      ObjectNode key = TableChecks.keyOf(table.getSpec(), values);
      ObjectNode cells = cells(table.getSpec(), values, edit.author().getAgent());
      Row row =
          edit.change(
              table,
              edit.row(table, key),
              ChangeKind.WRITTEN,
              values,
              changed ->
                  cells.forEachEntry(
                      (column, value) -> Cells.claim(changed, column, edit.claim(value, false))));
      row.getConflicts().stream()
          .filter(cells::has)
          .forEach(column -> conflicts.add(row.getKey() + " " + column));
    }
    return conflicts;
  }

  /** The values outside the key, once the table has accepted each of them from this agent. */
  static ObjectNode cells(TableSpec table, JsonNode values, String agent) {
    ObjectNode cells = Values.object().setAll((ObjectNode) values);
    cells.remove(table.getKey());
    if (cells.size() > TableChecks.COLUMNS) {
      throw TableChecks.tooWide(table);
    }
    cells.forEachEntry(
        (column, value) -> {
          TableChecks.checkValue(table, column, value);
          TableChecks.checkWriter(table, column, agent);
        });
    return cells;
  }

  static void resolve(LedgerEdit edit, ResolveCell resolve) {
    TableState table = edit.table(resolve.getTable());
    Row row = edit.row(table, resolve.getRow());
    String column = resolve.getColumn();
    if (!row.getConflicts().contains(column)) {
      throw new LedgerRefusal(
          Code.NO_CONFLICT, "The row %s has no conflict in '%s'.".formatted(row.getKey(), column));
    }
    if (row.getSequence() != resolve.getSeen()) {
      throw new LedgerRefusal(
          Code.CHANGED, "The row %s has just changed. Look at it again.".formatted(row.getKey()));
    }
    JsonNode value = Values.parse(resolve.getValue());
    TableChecks.checkValue(table.getSpec(), column, value);
    edit.change(
        table,
        row,
        ChangeKind.RESOLVED,
        Values.object().set(column, value),
        changed -> Cells.overrule(changed, column, edit.claim(value, false)));
  }
}
