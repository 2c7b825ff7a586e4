package dev.muster.kernel;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Ledger;
import dev.muster.api.TaskContext;
import dev.muster.kernel.OwnTool.Answer;
import dev.muster.kernel.OwnTool.Use;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.RowPage;
import dev.muster.schemas.ledger.TableSpec;
import dev.muster.schemas.ledger.TableState;
import dev.muster.schemas.task.Gap;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** The tools with which a model reads and writes its run's ledger. */
final class LedgerTools implements Toolkit {
  private final TaskContext context;
  private final TaskState state;
  private final int resultTokens;
  private final Set<String> seen = new HashSet<>();
  private final Set<String> owned = new HashSet<>();
  private final Set<String> registered = new HashSet<>();
  private final List<Gap> unfinished = new ArrayList<>();
  private boolean reminded;

  LedgerTools(TaskContext context, TaskState state, int resultTokens) {
    this.context = context;
    this.state = state;
    this.resultTokens = resultTokens;
    context.request().getTables().forEach(table -> owned.add(table.getName()));
  }

  @Override
  public List<OwnTool> tools() {
    return List.of(
        OwnTool.named("ledger_read", Use.WAITS, CallRefusal.onError(this::read)),
        OwnTool.named("ledger_write", Use.RECORDS, CallRefusal.onError(this::write)),
        OwnTool.named("ledger_register", Use.ACTS, CallRefusal.onError(this::register)));
  }

  @Override
  public Optional<String> survey() {
    List<TableState> tables = context.ledger().tables();
    return tables.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "The ledger's tables:"
                + tables.stream()
                    .map(table -> "\n" + PlainJson.toText(table.getSpec()))
                    .collect(joining()));
  }

  private Answer register(JsonNode arguments) {
    TableSpec table = PlainJson.fromTree(arguments, TableSpec.class);
    context.ledger().register(List.of(table));
    if (owned.add(table.getName())) {
      registered.add(table.getName());
    }
    return new Answer("Registered " + table.getName() + ".", true);
  }

  private Answer write(JsonNode arguments) {
    List<String> evidence = state.findings.evidenceFor(Json.strings(arguments.path("evidence")));
    LedgerReceipt receipt =
        context
            .ledger()
            .write(
                arguments.path("table").asText(),
                arguments.path("rows").valueStream().toList(),
                evidence);
    state.wroteRows = true;
    String conflicts =
        receipt.getConflicts().isEmpty()
            ? ""
            : " Another task wrote other values, and both stay until a person decides: "
                + receipt.getConflicts();
    return new Answer("Written." + conflicts, seen.add(Hashes.ofJson(arguments)));
  }

  private Answer read(JsonNode arguments) {
    Map<String, String> where = new TreeMap<>();
    arguments.path("where").forEachEntry((column, value) -> where.put(column, Json.show(value)));
    var selection =
        new Ledger.Selection(
            arguments.path("table").textValue(),
            where,
            arguments.path("incomplete").asBoolean(),
            arguments.path("after").textValue());
    String text = show(context.ledger().rows(selection));
    return new Answer(text, seen.add(Hashes.sha256(text)));
  }

  private String show(RowPage page) {
    List<String> lines = new ArrayList<>();
    String next = page.getNext();
    int left = resultTokens;
    for (Row row : page.getRows()) {
      String line = TokenEstimate.shorten(line(row), resultTokens);
      left -= TokenEstimate.of(line);
      if (left < 0 && !lines.isEmpty()) {
        next = String.valueOf(page.getRows().get(lines.size() - 1).getNumber());
        break;
      }
      lines.add(line);
    }
    return lines.size()
        + " rows"
        + (next == null ? "" : "; more with after \"" + next + "\"")
        + lines.stream().map(line -> "\n" + line).collect(joining());
  }

  private static String line(Row row) {
    return PlainJson.parse(row.getValues())
        + (row.getMissing().isEmpty() ? "" : " missing " + row.getMissing())
        + (row.getConflicts().isEmpty() ? "" : " in conflict " + row.getConflicts())
        + (row.getError() == null ? "" : " failed: " + row.getError());
  }

  /**
   * Finished is not complete: the tables' owner is shown once what the ledger itself still lacks.
   */
  @Override
  public Optional<String> beforeReport() {
    if (owned.isEmpty()) {
      return Optional.empty();
    }
    unfinished.clear();
    StringBuilder open = new StringBuilder();
    for (TableState table : context.ledger().tables()) {
      String name = table.getSpec().getName();
      if (owned.contains(name) && table.getIncomplete() > 0) {
        String rows = show(context.ledger().rows(new Ledger.Selection(name, Map.of(), true, null)));
        open.append("\n").append(name).append(": ").append(rows);
        // The runtime itself names what the request's own tables lack.
        if (registered.contains(name)) {
          unfinished.add(new Gap(table.getIncomplete() + " unfinished rows of " + name, rows));
        }
      }
    }
    if (reminded || open.isEmpty()) {
      return Optional.empty();
    }
    reminded = true;
    return Optional.of(
        "The ledger has unfinished rows. Finish what you can, then report again." + open);
  }

  @Override
  public List<Gap> gaps() {
    return unfinished;
  }
}
