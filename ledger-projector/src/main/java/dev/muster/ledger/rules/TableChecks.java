package dev.muster.ledger.rules;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.ledger.rules.LedgerRefusal.Code;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.ledger.ColumnSpec;
import dev.muster.schemas.ledger.ColumnType;
import dev.muster.schemas.ledger.TableSpec;
import dev.muster.schemas.rows.CellText;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** Checks the shape of a table, and values against that shape. */
final class TableChecks {
  static final int COLUMNS = 256;
  private static final int NAME_LENGTH = 128;
  private static final int KEY_LENGTH = 1_024;
  private static final int WRITERS = 32;
  private static final int SHOWN_LENGTH = 60;

  private TableChecks() {}

  static void check(TableSpec table) {
    checkName("table", table.getName());
    if (table.getColumns().size() > COLUMNS) {
      throw tooWide(table);
    }
    if (table.getColumns().isEmpty() && !table.getOtherColumns()) {
      throw invalid(table, "has no columns.");
    }
    var seen = new HashSet<String>();
    for (ColumnSpec column : table.getColumns()) {
      checkName("column", column.getName());
      if (!seen.add(column.getName())) {
        throw invalid(table, "declares the column '%s' twice.".formatted(column.getName()));
      }
      if (column.getType() == ColumnType.UNKNOWN) {
        throw invalid(table, "gives the column '%s' an unknown type.".formatted(column.getName()));
      }
      if (column.getWriters().size() > WRITERS) {
        throw invalid(table, "names more than %d writers for a column.".formatted(WRITERS));
      }
    }
    for (String key : table.getKey()) {
      if (!seen.remove(key)) {
        throw invalid(table, "must declare its key column '%s', and name it once.".formatted(key));
      }
    }
  }

  static List<String> names(TableSpec table) {
    return table.getColumns().stream().map(ColumnSpec::getName).toList();
  }

  /** The key columns of a row, in the table's order. */
  static ObjectNode keyOf(TableSpec table, JsonNode values) {
    ObjectNode key = Values.object();
    for (String column : table.getKey()) {
      JsonNode value = values.path(column);
      if (CellText.isEmpty(value) || !value.isValueNode()) {
        throw new LedgerRefusal(
            Code.MISSING_KEY,
            "A row of '%s' needs a plain value for its key column '%s'."
                .formatted(table.getName(), column));
      }
      if (value.asText().length() > KEY_LENGTH) {
        throw new LedgerRefusal(
            Code.TOO_LARGE, "The key '%s' is over %d characters.".formatted(column, KEY_LENGTH));
      }
      checkValue(table, column, value);
      key.set(column, value);
    }
    return key;
  }

  static void checkWriter(TableSpec table, String column, String agent) {
    List<String> writers = declared(table, column).map(ColumnSpec::getWriters).orElse(List.of());
    if (!writers.isEmpty() && !writers.contains(agent)) {
      throw new LedgerRefusal(
          Code.NOT_A_WRITER,
          "The agent '%s' may not write '%s.%s'; only %s may."
              .formatted(agent, table.getName(), column, String.join(", ", writers)));
    }
  }

  static void checkValue(TableSpec table, String column, JsonNode value) {
    ColumnSpec spec = declared(table, column).orElse(null);
    if (spec == null && !table.getOtherColumns()) {
      throw new LedgerRefusal(
          Code.UNKNOWN_COLUMN, Spelling.unknown("column", column, names(table)));
    }
    checkName("column", column);
    if (spec != null && !value.isNull() && !accepts(spec.getType(), value)) {
      throw new LedgerRefusal(
          Code.WRONG_TYPE,
          "'%s.%s' has the type %s, and cannot hold %s."
              .formatted(
                  table.getName(),
                  column,
                  spec.getType().name().toLowerCase(Locale.ROOT),
                  Values.shorten(value.toString(), SHOWN_LENGTH)));
    }
  }

  static LedgerRefusal tooWide(TableSpec table) {
    return new LedgerRefusal(
        Code.TOO_LARGE,
        "The table '%s' would have more than %d columns.".formatted(table.getName(), COLUMNS));
  }

  static void checkName(String what, String name) {
    if (name.isBlank() || name.length() > NAME_LENGTH) {
      throw new LedgerRefusal(
          Code.INVALID,
          "A %s needs a name of 1 to %d characters, not '%s'."
              .formatted(what, NAME_LENGTH, Values.shorten(name, SHOWN_LENGTH)));
    }
  }

  private static boolean accepts(ColumnType type, JsonNode value) {
    return switch (type) {
      case TEXT -> value.isTextual();
      case NUMBER -> value.isNumber();
      case INTEGER -> value.canConvertToExactIntegral();
      case BOOLEAN -> value.isBoolean();
      case ANY, UNKNOWN -> true;
    };
  }

  private static Optional<ColumnSpec> declared(TableSpec table, String column) {
    return table.getColumns().stream().filter(spec -> spec.getName().equals(column)).findFirst();
  }

  private static LedgerRefusal invalid(TableSpec table, String problem) {
    return new LedgerRefusal(Code.INVALID, "The table '%s' %s".formatted(table.getName(), problem));
  }
}
