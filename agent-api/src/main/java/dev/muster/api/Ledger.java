package dev.muster.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.RowPage;
import dev.muster.schemas.ledger.TableSpec;
import dev.muster.schemas.ledger.TableState;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The ledger that a task shares with its run. Each read and write is a journalled step, free of
 * charge. A write returns once it is applied, so its writer reads it back, and one that is refused
 * is a {@link StepException} that gives the reason.
 */
public interface Ledger {
  /**
   * Which rows to read.
   *
   * @param table may be null if the ledger has only one
   * @param where columns, and the text that each must show
   * @param incomplete whether to leave out complete rows
   * @param after the {@code next} of the page before, if any
   */
  record Selection(
      @Nullable String table,
      Map<String, String> where,
      boolean incomplete,
      @Nullable String after) {
    public static Selection all(String table) {
      return new Selection(table, Map.of(), false, null);
    }
  }

  String name();

  /** Registers tables. A table's shape never changes, and the same shape again does nothing. */
  void register(List<TableSpec> tables);

  /** The tables, with their shapes and counts. */
  List<TableState> tables();

  /**
   * Writes at most 1,000 rows, all or none. Each is an object from column to value.
   *
   * @param evidence ids of the steps that support the values
   */
  LedgerReceipt write(String table, List<? extends JsonNode> rows, List<String> evidence);

  /** A page of at most 100 rows. */
  RowPage rows(Selection selection);
}
