package dev.muster.cli.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.TextTable;
import dev.muster.schemas.rows.CellText;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "conflicts", description = "List the cells on which tasks disagree.")
final class ConflictsCommand extends StackCommand {
  @Mixin private Selection selection;

  @Override
  protected int run(Stack stack) {
    var shown = new TextTable("TABLE", "KEY", "COLUMN", "VALUE", "BY", "EVIDENCE");
    List<LedgerTable> tables = selection.tables(stack.api());
    for (LedgerTable table : tables) {
      for (JsonNode row : selection.rows(stack.api(), table, "conflicts")) {
        LedgerTable.texts(row.path("conflicts")).forEach(column -> add(row, column, shown));
      }
    }
    output.table(shown, "No conflicts.");
    if (!shown.isEmpty()) {
      output.line(
          "\nSettle one with: muster ledger resolve %s%s --key KEY --column COLUMN --value VALUE"
              .formatted(selection.ledger(), tables.size() > 1 ? " --table TABLE" : ""));
    }
    return Exit.OK;
  }

  private void add(JsonNode row, String column, TextTable shown) {
    ObjectNode conflict =
        ((ObjectNode) row.deepCopy()).retain("table", "number", "key").put("column", column);
    for (JsonNode claim : LedgerTable.claims(row, column).toList()) {
      conflict.withArrayProperty("claims").add(claim);
      shown.row(
          row.path("table").asText(),
          CellText.ofKey(row.path("key")),
          column,
          claim.path("value").toString(),
          LedgerTable.author(claim.path("author")),
          String.join(" ", LedgerTable.texts(claim.path("evidence"))));
    }
    output.json(conflict);
  }
}
