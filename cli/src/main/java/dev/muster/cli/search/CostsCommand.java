package dev.muster.cli.search;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.TextTable;
import dev.muster.cli.output.Words;
import dev.muster.schemas.common.Money;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.routes.Route;
import java.util.List;
import java.util.Locale;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code muster costs}. */
@Command(name = "costs", description = "Add up what model calls have cost.")
public final class CostsCommand extends StackCommand {
  @Option(
      names = "--by",
      paramLabel = "WHAT",
      description = "agent (the default), model, user, trigger, day or label.NAME.")
  private String by = "agent";

  @Mixin private Period period;

  @Override
  protected int run(Stack stack) {
    JsonNode groups =
        stack.api().get(Urls.with(period.addTo(Route.COSTS.path()), "by", by)).path("groups");
    groups.forEach(group -> ((ObjectNode) group).remove("days"));
    output.list(
        groups,
        new TextTable(by.toUpperCase(Locale.ROOT), "TASKS", "TOKENS", "COST"),
        group ->
            List.of(
                group.path("group").asText(),
                String.format(Locale.ROOT, "%,d", group.path("tasks").asLong()),
                String.format(Locale.ROOT, "%,d", group.path("tokens").asLong()),
                Money.dollars(group.path("cost_micros").asLong())),
        "No model was called in that time.");
    if (groups.size() > 1) {
      output.line(
          "In all: %s, %s."
              .formatted(
                  Words.count(sum(groups, "tokens"), "token"),
                  Money.dollars(sum(groups, "cost_micros"))));
    }
    return Exit.OK;
  }

  private static long sum(JsonNode groups, String field) {
    return groups.valueStream().mapToLong(group -> group.path(field).asLong()).sum();
  }
}
