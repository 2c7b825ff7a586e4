package dev.muster.cli.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.TextTable;
import dev.muster.cli.output.Words;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.rows.CellText;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "changes", description = "List a ledger's changes, or those of some rows.")
final class ChangesCommand extends StackCommand {
  @Mixin private Selection selection;

  @Option(names = "--after", paramLabel = "SEQUENCE", description = "Only later changes.")
  private long after;

  @Override
  protected int run(Stack stack) {
    String all = Urls.with(Route.LEDGER_CHANGES.path(selection.ledger()), "limit", 1000);
    var paths = new ArrayList<String>();
    if (selection.namesRows()) {
      LedgerTable table = selection.onlyTable(stack.api());
      String ofTable = Urls.with(all, "table", table.name());
      selection
          .rows(stack.api(), table)
          .forEach(row -> paths.add(Urls.with(ofTable, "row", row.path("number"))));
    } else {
      paths.add(all);
    }
    output.list(
        () -> paths.stream().flatMap(path -> pages(stack.api(), path)).iterator(),
        new TextTable("SEQUENCE", "KIND", "TABLE", "KEY", "BY", "CHANGE"),
        ChangesCommand::cells,
        "No changes.");
    return Exit.OK;
  }

  private Stream<JsonNode> pages(Api api, String path) {
    return Stream.iterate(
            api.get(Urls.with(path, "after", after)),
            Objects::nonNull,
            page ->
                page.hasNonNull("next")
                    ? api.get(Urls.with(path, "after", page.path("next").asText()))
                    : null)
        .flatMap(page -> page.path("changes").valueStream());
  }

  private static List<String> cells(JsonNode change) {
    String what = change.path("row").asLong() == 0 ? "" : CellText.ofKey(change.path("written"));
    return List.of(
        change.path("sequence").asText(),
        Words.plain(change.path("kind").asText()),
        change.path("table").asText(),
        CellText.ofKey(change.path("key")),
        LedgerTable.author(change.path("author")),
        change.path("kind").asText().equals("FAILED") ? change.path("error").asText() : what);
  }
}
