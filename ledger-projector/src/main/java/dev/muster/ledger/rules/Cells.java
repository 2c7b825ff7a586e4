package dev.muster.ledger.rules;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.Cell;
import dev.muster.schemas.ledger.Claim;
import dev.muster.schemas.ledger.ColumnSpec;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.TableSpec;
import dev.muster.schemas.rows.CellText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.function.Predicate;

/** Keeps each author's claim on a cell, and derives from the claims what a row says. */
final class Cells {
  /** Further authors who agree add nothing, and would make a popular cell grow without end. */
  private static final int AGREEING_CLAIMS = 4;

  private Cells() {}

  /** Replaces the author's earlier claim. An empty value only withdraws it. */
  static void claim(Row row, String column, Claim claim) {
    List<Claim> claims = cell(row, column).getClaims();
    claims.removeIf(
        earlier -> earlier.getAuthor().getTaskId().equals(claim.getAuthor().getTaskId()));
    JsonNode value = valueOf(claim);
    long agreeing = claims.stream().filter(other -> Values.same(valueOf(other), value)).count();
    if (!CellText.isEmpty(value) && agreeing < AGREEING_CLAIMS) {
      claims.add(claim);
    }
  }

  /** Makes {@code claim} the only one on its cell. */
  static void overrule(Row row, String column, Claim claim) {
    cell(row, column).getClaims().clear();
    claim(row, column, claim);
  }

  static void withdraw(Row row, Predicate<Claim> unwanted) {
    row.getCells().forEach(cell -> cell.getClaims().removeIf(unwanted));
  }

  static boolean isClaimedBy(Row row, String column, String taskId) {
    return row.getCells().stream()
        .filter(cell -> cell.getColumn().equals(column))
        .flatMap(cell -> cell.getClaims().stream())
        .anyMatch(claim -> !claim.getProvisional() && claim.getAuthor().getTaskId().equals(taskId));
  }

  /** Sets the row's values, conflicts, missing columns and completeness. */
  static void derive(Row row, TableSpec table) {
    row.getCells().removeIf(cell -> cell.getClaims().isEmpty());
    ObjectNode values = Values.object();
    if (row.getInput() != null) {
      values.setAll((ObjectNode) PlainJson.parse(row.getInput()));
    }
    values.setAll((ObjectNode) PlainJson.parse(row.getKey()));
    var written = new HashSet<>(table.getKey());
    var conflicts = new ArrayList<String>();
    for (Cell cell : row.getCells()) {
      written.add(cell.getColumn());
      List<JsonNode> standing = standing(cell);
      if (standing.stream().allMatch(value -> Values.same(value, standing.getFirst()))) {
        values.set(cell.getColumn(), standing.getFirst());
      } else {
        values.remove(cell.getColumn());
        conflicts.add(cell.getColumn());
      }
    }
    row.setValues(values.toString());
    row.setConflicts(conflicts);
    row.setMissing(required(table).stream().filter(name -> !written.contains(name)).toList());
    row.setComplete(row.getMissing().isEmpty() && conflicts.isEmpty() && row.getError() == null);
  }

  static List<String> required(TableSpec table) {
    return table.getColumns().stream()
        .filter(ColumnSpec::getRequired)
        .map(ColumnSpec::getName)
        .toList();
  }

  private static List<JsonNode> standing(Cell cell) {
    boolean anyFirm = !cell.getClaims().stream().allMatch(Claim::getProvisional);
    return cell.getClaims().stream()
        .filter(claim -> !(anyFirm && claim.getProvisional()))
        .map(Cells::valueOf)
        .toList();
  }

  private static JsonNode valueOf(Claim claim) {
    return PlainJson.parse(claim.getValue());
  }

  private static Cell cell(Row row, String column) {
    for (Cell cell : row.getCells()) {
      if (cell.getColumn().equals(column)) {
        return cell;
      }
    }
    var cell = new Cell(column, new ArrayList<>());
    row.getCells().add(cell);
    return cell;
  }
}
