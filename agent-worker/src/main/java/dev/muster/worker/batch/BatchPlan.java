package dev.muster.worker.batch;

import static dev.muster.schemas.common.InvalidInputException.at;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.batch.BackoffKind;
import dev.muster.schemas.batch.BatchInput;
import dev.muster.schemas.batch.Breaker;
import dev.muster.schemas.batch.RoundBackoff;
import dev.muster.schemas.common.Backoff;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.BatchItem;
import dev.muster.schemas.ledger.ColumnSpec;
import dev.muster.schemas.ledger.TableSpec;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.TaskRequest;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** A batch's input, checked. Errors are {@link InvalidInputException}s that lead with the key. */
public final class BatchPlan {
  private static final int MOST_CONCURRENCY = 10_000;
  private static final int MOST_ROUNDS = 100;
  private static final List<String> SET_BY_THE_BATCH =
      List.of("task_id", "run_id", "input", "ledger", "on_fail");
  private static final String PLAIN_OUTPUT = "output";

  private final BatchInput input;
  private final TaskRequest each;

  private BatchPlan(BatchInput input, TaskRequest each) {
    this.input = input;
    this.each = each;
  }

  /** Checks a batch and its rows as the worker will, so that a client can refuse it at once. */
  public static void check(JsonNode input, byte[] rowFile) {
    of(input).rows(reference -> rowFile);
  }

  static BatchPlan of(JsonNode json) {
    if (!json.isObject()) {
      throw new InvalidInputException("input: a batch needs rows, key and each");
    }
    BatchInput input = at("input", () -> PlainJson.fromTree(json, BatchInput.class));
    require(!input.getKey().isEmpty(), "key", "name the columns that identify a row, such as [id]");
    require(
        Set.copyOf(input.getKey()).size() == input.getKey().size(), "key", "names a column twice");
    require(
        input.getConcurrency() >= 1 && input.getConcurrency() <= MOST_CONCURRENCY,
        "concurrency",
        "must be from 1 to " + MOST_CONCURRENCY);
    require(
        input.getRounds() >= 1 && input.getRounds() <= MOST_ROUNDS,
        "rounds",
        "must be from 1 to " + MOST_ROUNDS);
    require(
        input.getBackoff().getBase() <= input.getBackoff().getMax(),
        "backoff",
        "base is longer than max");
    require(
        input.getRounds() > 1 || !json.has("backoff"), "backoff", "has no effect with one round");
    Breaker breaker = input.getBreaker();
    require(
        breaker == null
            || (breaker.getRatio() >= 0 && breaker.getRatio() < 1 && breaker.getMinRows() >= 1),
        "breaker",
        "needs a ratio from 0 to below 1, and min_rows of at least 1");
    return new BatchPlan(input, at("input.each", () -> template(input)));
  }

  BatchInput input() {
    return input;
  }

  List<String> rows(Function<String, byte[]> artifacts) {
    JsonNode rows = PlainJson.parse(input.getRows());
    require(
        rows.isArray() || rows.path("artifact").isTextual(),
        "rows",
        "must be a list, or an uploaded file as {artifact, name}; 'muster submit' uploads a file that is named here");
    return at(
        "input.rows",
        () ->
            rows.isArray()
                ? RowList.ofList(input, rows)
                : RowList.ofFile(
                    input,
                    rows.path("name").asText("the file"),
                    artifacts.apply(rows.path("artifact").asText())));
  }

  TableSpec table() {
    List<ColumnSpec> columns =
        Stream.concat(input.getKey().stream(), input.getRequired().stream().sorted())
            .distinct()
            .map(name -> ColumnSpec.newBuilder().setName(name).setRequired(true).build())
            .toList();
    return new TableSpec(input.getTable(), input.getKey(), columns, true);
  }

  TaskRequest contract(BatchItem row, Map<String, String> rowLabels) {
    var labels = new TreeMap<>(each.getLabels());
    labels.putAll(rowLabels);
    return TaskRequest.newBuilder(each).setInput(row.getInput()).setLabels(labels).build();
  }

  Duration pauseAfter(int round) {
    RoundBackoff backoff = input.getBackoff();
    return new Backoff(
            Duration.ofMillis(backoff.getBase()),
            Duration.ofMillis(backoff.getMax()),
            backoff.getKind() != BackoffKind.LINEAR)
        .delay(round);
  }

  private static TaskRequest template(BatchInput input) {
    if (!(PlainJson.parse(input.getEach()) instanceof ObjectNode each)) {
      throw new InvalidInputException(
          "expected a request, such as {agent: measure, goal: Find the price.}");
    }
    for (String key : SET_BY_THE_BATCH) {
      if (each.has(key)) {
        throw new InvalidInputException(key + ": the batch decides this for its rows");
      }
    }
    each.put("task_id", "row").putIfAbsent("goal", each.textNode(""));
    List<String> asked =
        input.getRequired().stream().filter(name -> !input.getKey().contains(name)).toList();
    if (!each.hasNonNull("output_schema") && !asked.isEmpty() && !asked.contains(PLAIN_OUTPUT)) {
      // This is how a model learns which fields to give.
      ObjectNode schema = each.putObject("output_schema").put("type", "object");
      for (String name : asked) {
        schema.withObjectProperty("properties").putObject(name);
        schema.withArrayProperty("required").add(name);
      }
    }
    TaskRequest request = PlainJson.fromTree(each, TaskRequest.class);
    RequestCheck.check(request);
    return request;
  }

  private static void require(boolean holds, String key, String problem) {
    if (!holds) {
      throw new InvalidInputException("input." + key + ": " + problem);
    }
  }
}
