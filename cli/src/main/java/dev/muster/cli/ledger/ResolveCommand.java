package dev.muster.cli.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.rows.CellText;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "resolve", description = "Settle a conflict by giving the value that stands.")
final class ResolveCommand extends StackCommand {
  @Mixin private Selection selection;

  @Option(names = "--column", description = "The column, if the row has several conflicts.")
  private @Nullable String column;

  @Option(
      names = "--value",
      required = true,
      description = "One of the claimed values, or another: JSON, else text.")
  private String value;

  @Override
  protected int run(Stack stack) {
    LedgerTable table = selection.onlyTable(stack.api());
    Iterator<JsonNode> rows = selection.rows(stack.api(), table, "conflicts").iterator();
    if (!rows.hasNext()) {
      throw CliException.badInput("No such row has a conflict.");
    }
    JsonNode row = rows.next();
    if (rows.hasNext()) {
      throw CliException.badInput("Several rows have conflicts; name one with --key COLUMN=VALUE.");
    }
    List<String> conflicts = LedgerTable.texts(row.path("conflicts"));
    if (column == null && conflicts.size() > 1) {
      throw CliException.badInput("Name a --column: " + String.join(", ", conflicts));
    }
    String cell = Objects.requireNonNullElse(column, conflicts.getFirst());
    JsonNode chosen =
        table.isText(cell) && !value.startsWith("\"") ? TextNode.valueOf(value) : chosen(row, cell);
    ObjectNode body =
        Api.body()
            .put("table", table.name())
            .put("row", row.path("number").asLong())
            .put("column", cell)
            .put("seen", row.path("sequence").asLong());
    output.json(
        stack.api().send(Route.LEDGER_RESOLVE, body.set("value", chosen), selection.ledger()));
    output.line("%s: %s is now %s.".formatted(CellText.ofKey(row.path("key")), cell, chosen));
    return Exit.OK;
  }

  /** A claimed value keeps its type: 7 picks the text "7" unless the number was claimed too. */
  private JsonNode chosen(JsonNode row, String cell) {
    List<JsonNode> claimed =
        LedgerTable.claims(row, cell).map(claim -> claim.path("value")).toList();
    TextNode text = TextNode.valueOf(value);
    if (claimed.contains(text)
        && claimed.stream().noneMatch(other -> other.toString().equals(value))) {
      return text;
    }
    return PlainJson.parseOrText(value);
  }
}
