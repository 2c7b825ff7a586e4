package dev.muster.cli.ledger;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.CliException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.common.Urls;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The ledger, table and rows that a command is about. */
final class Selection {
  @Parameters(
      index = "0",
      paramLabel = "NAME",
      description =
          "The ledger: the name that it was given, else its batch's task id or its run id.")
  private String ledger;

  @Option(names = "--table", description = "The table, if the ledger has several.")
  private @Nullable String table;

  @Option(
      names = {"--where", "--key"},
      paramLabel = "COLUMN=VALUE",
      description = "Only rows with this value. May be repeated.")
  private List<String> where = new ArrayList<>();

  String ledger() {
    return ledger;
  }

  /** The table that was named, else all of them. */
  List<LedgerTable> tables(Api api) {
    List<LedgerTable> all = LedgerTable.all(api, ledger);
    List<String> names = all.stream().map(LedgerTable::name).toList();
    if (table != null && !names.contains(table)) {
      throw CliException.badInput(Spelling.unknown("table", table, names));
    }
    return all.stream().filter(each -> table == null || each.name().equals(table)).toList();
  }

  LedgerTable onlyTable(Api api) {
    List<LedgerTable> tables = tables(api);
    if (tables.size() > 1) {
      throw CliException.badInput(
          "Name a --table: "
              + tables.stream().map(LedgerTable::name).collect(Collectors.joining(", ")));
    }
    return tables.getFirst();
  }

  boolean namesRows() {
    return table != null || filtersRows();
  }

  boolean filtersRows() {
    return !where.isEmpty();
  }

  /** {@code flags} are the route's own filters that are on, such as {@code incomplete}. */
  Iterable<JsonNode> rows(Api api, LedgerTable from, String... flags) {
    String path = from.rowsPath();
    for (String condition : where) {
      path = Urls.with(path, "where", from.condition(condition));
    }
    for (String flag : flags) {
      path = Urls.with(path, flag, true);
    }
    return api.pages(path, "rows");
  }
}
