package dev.muster.cli.debug;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.TextTable;
import dev.muster.cli.output.Tone;
import dev.muster.cli.output.Words;
import dev.muster.schemas.common.Money;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.Usage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Prints each comparison of a backtest that shows a difference, and then the totals. */
final class BacktestView {
  private static final int VALUE_CHARS = 200;

  private final Output output;
  private final List<ResultComparison> all = new ArrayList<>();

  BacktestView(Output output) {
    this.output = output;
  }

  int compared() {
    return all.size();
  }

  void add(ResultComparison comparison) {
    all.add(comparison);
    output.json(comparison.toJson());
    if (!comparison.differs()) {
      return;
    }
    Report after = comparison.after();
    output.line(Tone.HEADING, comparison.before().getTaskId(), "  as " + after.getTaskId());
    for (ResultComparison.Change change : comparison.changes()) {
      output.line(
          "  %s: %s -> %s"
              .formatted(
                  SafeText.line(change.field(), VALUE_CHARS),
                  shown(change.before()),
                  shown(change.after())));
    }
    comparison.newCalls().forEach(call -> output.line("  would call " + SafeText.line(call)));
    if (after.getError() != null) {
      output.line("  error: " + SafeText.line(after.getError().getMessage(), VALUE_CHARS));
    }
  }

  void finish(String runId, int selected, long spentMicros) {
    long differing = all.stream().filter(ResultComparison::differs).count();
    Map<String, Long> fields =
        all.stream()
            .flatMap(each -> each.changes().stream())
            .collect(
                Collectors.groupingBy(
                    ResultComparison.Change::field, LinkedHashMap::new, Collectors.counting()));
    ObjectNode json =
        Api.body()
            .put("type", "summary")
            .put("run_id", runId)
            .put("selected", selected)
            .put("compared", all.size())
            .put("differing", differing)
            .put("spent_micros", spentMicros);
    fields.forEach(json.putObject("fields")::put);
    var table = new TextTable("", "SUCCEEDED", "TOKENS", "COST", "RUNNING TIME");
    addTotals("before", ResultComparison::before, json, table);
    addTotals("after", ResultComparison::after, json, table);
    output.json(json);
    output.line("%s of %s differ.".formatted(differing, Words.count(all.size(), "result")));
    fields.forEach(
        (field, count) -> output.line("  " + SafeText.line(field, VALUE_CHARS) + " in " + count));
    output.table(table, "");
    output.line("The run " + runId + " spent " + Money.dollars(spentMicros) + ".");
  }

  private void addTotals(
      String side, Function<ResultComparison, Report> report, ObjectNode json, TextTable table) {
    long succeeded =
        all.stream().map(report).filter(each -> each.getStatus() == Status.SUCCEEDED).count();
    List<Usage> usages = all.stream().map(report).map(Report::getUsage).toList();
    long tokens = usages.stream().mapToLong(Usage::getTokens).sum();
    long micros = usages.stream().mapToLong(Usage::getCostMicros).sum();
    long millis = usages.stream().mapToLong(Usage::getRunningMs).sum();
    json.putObject(side)
        .put("succeeded", succeeded)
        .put("tokens", tokens)
        .put("cost_micros", micros)
        .put("running_ms", millis);
    table.row(
        side,
        String.valueOf(succeeded),
        String.valueOf(tokens),
        Money.dollars(micros),
        Words.span(Duration.ofMillis(millis)));
  }

  private static String shown(JsonNode value) {
    return value.isMissingNode() ? "(absent)" : SafeText.line(value.toString(), VALUE_CHARS);
  }
}
