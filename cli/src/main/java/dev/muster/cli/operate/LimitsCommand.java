package dev.muster.cli.operate;

import static dev.muster.schemas.common.Limits.DEFAULT_RETENTION;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.TextTable;
import dev.muster.cli.output.Words;
import dev.muster.config.ConfigFile;
import dev.muster.config.LimitsConfig;
import dev.muster.schemas.common.Durations;
import dev.muster.schemas.common.Money;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code muster limits}. */
@Command(name = "limits", description = "Show the limits and lanes in force, or apply a file's.")
public final class LimitsCommand extends StackCommand {
  // Not a subcommand, which would not see a --server that stands before it.
  @Parameters(index = "0", arity = "0..1", paramLabel = "apply", description = "Replace them all.")
  private @Nullable String verb;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "FILE",
      description = "A muster.yaml, of which limits, lanes and retention are used.")
  private @Nullable Path file;

  @Override
  protected int run(Stack stack) {
    if (verb != null) {
      if (!verb.equals("apply") || file == null) {
        throw CliException.badInput("Use 'muster limits' or 'muster limits apply FILE'.");
      }
      JsonNode limits = PlainJson.toTree(LimitsConfig.read(ConfigFile.read(file)));
      return OperatorCommand.print(stack.api().send(Route.SET_LIMITS, limits), output);
    }
    JsonNode overview = stack.api().get(Route.OVERVIEW.path());
    ObjectNode json = overview.path("limits").deepCopy();
    ObjectNode spent = json.putObject("spent_micros");
    overview
        .path("lanes")
        .valueStream()
        .filter(lane -> lane.hasNonNull("spending"))
        .forEach(lane -> spent.put(lane.path("name").asText(), spent(lane)));
    output.json(json);
    output.table(limits(overview), "");
    output.line("");
    output.table(lanes(overview), "No lanes.");
    return Exit.OK;
  }

  private static TextTable limits(JsonNode overview) {
    JsonNode limits = overview.path("limits");
    var table = new TextTable("LIMIT", "VALUE", "IN USE");
    table.row("slots", limits.path("slots").asText(), overview.at("/totals/running").asText());
    table.row("per_run", limits.path("per_run").asText("none"), "");
    limits
        .path("per_agent")
        .forEachEntry(
            (agent, limit) -> {
              JsonNode state = named(overview.path("agents").findValues("state"), agent);
              table.row("per_agent." + agent, limit.asText(), state.path("running").asText());
            });
    table.row("queue", limits.path("queue").asText(), overview.at("/totals/live").asText());
    for (String key : List.of("depth", "descendants", "attempts")) {
      table.row(key, limits.path(key).asText(), "");
    }
    long retentionMs = limits.path("retention_ms").asLong(DEFAULT_RETENTION.toMillis());
    table.row("retention", Durations.format(Duration.ofMillis(retentionMs)), "");
    return table;
  }

  private static TextTable lanes(JsonNode overview) {
    var table =
        new TextTable(
            "LANE",
            "CONCURRENCY",
            "RATE",
            "TOKENS",
            "COST",
            "SPENT",
            "IN USE",
            "WAITING",
            "PAUSED");
    overview
        .at("/limits/lanes")
        .forEachEntry(
            (name, lane) -> {
              JsonNode state = named(overview.path("lanes"), name);
              Duration pause =
                  Duration.between(
                      Instant.now(), Instant.ofEpochMilli(state.path("paused_until_ms").asLong()));
              table.row(
                  name,
                  lane.path("concurrency").asText(""),
                  rate(lane.path("rate"), Long::toString),
                  rate(lane.path("tokens"), Long::toString),
                  rate(lane.path("cost_micros"), Money::dollars),
                  lane.hasNonNull("cost_micros") ? Money.dollars(spent(state)) : "",
                  state.path("in_use").asText("0"),
                  state.path("waiting").asText("0"),
                  pause.isPositive() ? Words.span(pause) : "");
            });
    return table;
  }

  private static long spent(JsonNode lane) {
    return lane.at("/spending/spent_micros").asLong();
  }

  private static JsonNode named(Iterable<JsonNode> states, String name) {
    for (JsonNode state : states) {
      if (state.path("name").asText().equals(name)) {
        return state;
      }
    }
    return MissingNode.getInstance();
  }

  private static String rate(JsonNode rate, LongFunction<String> amount) {
    if (!rate.isObject()) {
      return "";
    }
    String span = Durations.format(Duration.ofMillis(rate.path("per_ms").asLong()));
    return amount.apply(rate.path("count").asLong()) + "/" + span.replaceFirst("^1(?=[a-z]+$)", "");
  }
}
