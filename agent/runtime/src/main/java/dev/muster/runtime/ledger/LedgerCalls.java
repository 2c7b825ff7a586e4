package dev.muster.runtime.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Ledger;
import dev.muster.api.StepException;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.RowPage;
import dev.muster.schemas.rows.CellText;
import dev.muster.schemas.task.ErrorClass;
import java.util.List;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The ledger for programs that speak JSON. */
public final class LedgerCalls {
  private LedgerCalls() {}

  /** Takes {@code table}, {@code rows} and {@code evidence}. A refusal is an error result. */
  public static ToolResult write(Ledger ledger, JsonNode arguments) {
    List<JsonNode> rows = arguments.path("rows").valueStream().toList();
    List<String> evidence = arguments.path("evidence").valueStream().map(JsonNode::asText).toList();
    if (rows.isEmpty()) {
      return ToolResult.failure(
          ErrorClass.BAD_ARGUMENTS, ToolError.INVALID_ARGUMENTS, "rows must be a list of objects");
    }
    try {
      LedgerReceipt receipt = ledger.write(arguments.path("table").asText(), rows, evidence);
      String conflicts =
          receipt.getConflicts().isEmpty()
              ? ""
              : "; another task disagrees, and a person must settle: "
                  + String.join("; ", receipt.getConflicts());
      ObjectNode output = PlainJson.toTree(receipt).retain("sequence", "conflicts");
      return ToolResult.of("Rows written: " + rows.size() + conflicts, output);
    } catch (StepException e) {
      return ToolResult.failure(e.errorClass(), "ledger_refused", e.getMessage());
    }
  }

  /**
   * Takes {@code table}, {@code where}, {@code incomplete} and {@code after}; given none, lists the
   * tables.
   */
  public static ToolResult read(Ledger ledger, JsonNode arguments) {
    ObjectNode output = JsonNodeFactory.instance.objectNode();
    if (Stream.of("table", "where", "incomplete", "after").noneMatch(arguments::has)) {
      ArrayNode tables = output.putArray("tables");
      ledger.tables().forEach(table -> tables.add(PlainJson.toTree(table)));
      return ToolResult.of("Tables: " + tables.size(), output);
    }
    var where = new TreeMap<String, String>();
    arguments.path("where").forEachEntry((column, value) -> where.put(column, CellText.of(value)));
    try {
      RowPage page =
          ledger.rows(
              new Ledger.Selection(
                  arguments.path("table").textValue(),
                  where,
                  arguments.path("incomplete").asBoolean(),
                  arguments.path("after").asText("")));
      ArrayNode rows = output.putArray("rows");
      page.getRows().forEach(row -> rows.add(brief(row)));
      output.put("next", page.getNext());
      return ToolResult.of(
          "Rows: " + rows.size() + (page.getNext() == null ? "" : ", and there may be more"),
          output);
    } catch (StepException e) {
      return ToolResult.failure(e.errorClass(), "ledger_refused", e.getMessage());
    }
  }

  /** Who claimed what is worth showing only where the claims differ. */
  private static ObjectNode brief(Row row) {
    ObjectNode tree = PlainJson.toTree(row);
    if (row.getComplete()) {
      return tree.retain("values", "complete");
    }
    return row.getConflicts().isEmpty()
        ? tree.retain("values", "complete", "missing", "error")
        : tree.retain("values", "complete", "missing", "error", "conflicts", "cells");
  }
}
