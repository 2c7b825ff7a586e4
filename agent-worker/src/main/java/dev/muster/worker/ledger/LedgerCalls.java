package dev.muster.worker.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Effect;
import dev.muster.api.Ledger;
import dev.muster.api.StepException;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.RowPage;
import dev.muster.schemas.rows.CellText;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.worker.tool.Arguments;
import java.util.List;
import java.util.TreeMap;

/** The ledger for agents that speak JSON: a model's tools, and a program's lines. */
public final class LedgerCalls {
  public static final ToolSpec WRITE =
      ToolSpec.builder(
              "ledger_write", "Use to record results in a table that the whole run shares.")
          .effect(Effect.NONE)
          .input(
              new Arguments()
                  .required("table", "string", "The table.")
                  .required(
                      "rows", "object[]", "Each row, from column to value, with its key columns.")
                  .optional("evidence", "string[]", "Evidence ids that support the values.")
                  .schema())
          .build();

  public static final ToolSpec READ =
      ToolSpec.builder(
              "ledger_read",
              "Use to read the run's shared tables. Without a table, it describes them all.")
          .effect(Effect.NONE)
          .input(
              new Arguments()
                  .optional("table", "string", "The table.")
                  .optional("where", "object", "Columns, and the value that each must have.")
                  .optional(
                      "incomplete",
                      "boolean",
                      "Only rows that lack a required field or have a conflict.")
                  .optional("after", "string", "The next of the page before.")
                  .schema())
          .build();

  private LedgerCalls() {}

  /** Takes the arguments of {@link #WRITE}. A refusal is an error result. */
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

  /** Takes the arguments of {@link #READ}. */
  public static ToolResult read(Ledger ledger, JsonNode arguments) {
    ObjectNode output = JsonNodeFactory.instance.objectNode();
    if (arguments.isEmpty()) {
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

  /** Who claimed what is worth a model's tokens only where the claims differ. */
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
