package dev.muster.cli.eval;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.PropertyNamingStrategies;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.TextTable;
import dev.muster.cli.output.Words;
import dev.muster.cli.tasks.TaskFile;
import dev.muster.client.Internal;
import dev.muster.client.MusterClient;
import dev.muster.schemas.common.Money;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code muster eval}. */
@Command(name = "eval", description = "Run a task file many times, and compare set-ups.")
public final class EvalCommand extends StackCommand {
  private static final int MAX_RUNS = 10_000;
  private static final ObjectMapper JSON =
      new ObjectMapper().setPropertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE);

  @Parameters(paramLabel = "FILE", description = "A task file.")
  private Path file;

  @Option(
      names = "--times",
      paramLabel = "N",
      description = "How often to run each task (default: 5).")
  private int times = 5;

  @Option(
      names = "--agent",
      paramLabel = "NAME",
      description = "Give every task to this agent. Repeat it to compare several.")
  private List<String> agents = new ArrayList<>();

  @Option(
      names = "--parallel",
      paramLabel = "N",
      description = "Runs at once (default: 1, so that none slows another).")
  private int parallel = 1;

  @Override
  protected int run(Stack stack) throws Exception {
    TaskFile tasks = TaskFile.read(file);
    List<TaskRequest> trials = trials(tasks.requests());
    for (Path upload : tasks.uploads()) {
      stack.artifacts().put(upload);
    }
    Map<String, List<Report>> bySetup = new LinkedHashMap<>();
    try (MusterClient client = Internal.connect(stack.connection())) {
      Deque<Future<Report>> underWay = new ArrayDeque<>();
      Iterator<TaskRequest> waiting = trials.iterator();
      for (int done = 0; done < trials.size(); done++) {
        while (waiting.hasNext() && underWay.size() < parallel) {
          underWay.add(client.submit(waiting.next()).report());
        }
        output.status(done + " of " + Words.count(trials.size(), "run") + " done");
        Report report = underWay.remove().get();
        bySetup
            .computeIfAbsent(
                report.getLabels().getOrDefault("setup", report.getAgent()),
                setup -> new ArrayList<>())
            .add(report);
      }
    }
    print(
        bySetup.entrySet().stream()
            .map(setup -> Scorecard.of(setup.getKey(), setup.getValue()))
            .toList());
    return Exit.OK;
  }

  /**
   * Set-ups take turns, so that a provider's bad minute hits them alike. No trial shares a ledger.
   */
  private List<TaskRequest> trials(List<TaskRequest> tasks) {
    if (times < 1
        || parallel < 1
        || (long) times * tasks.size() * Math.max(1, agents.size()) > MAX_RUNS) {
      throw CliException.badInput(
          "--times and --parallel are at least 1, and an evaluation has at most "
              + MAX_RUNS
              + " runs.");
    }
    String evaluation = "eval-" + UUID.randomUUID().toString().substring(0, 8);
    List<TaskRequest> trials = new ArrayList<>();
    for (int i = 0; i < times; i++) {
      for (TaskRequest task : tasks) {
        for (String agent : agents.isEmpty() ? List.of(task.getAgent()) : agents) {
          Map<String, String> labels = new HashMap<>(task.getLabels());
          labels.put("setup", agents.isEmpty() ? labels.getOrDefault("setup", agent) : agent);
          trials.add(
              TaskRequest.newBuilder(task)
                  .setTaskId(evaluation + "-" + (trials.size() + 1))
                  .setRunId(null)
                  .setLedger(null)
                  .setInput(inputOfTrial(task))
                  .setAgent(agent)
                  .setLabels(labels)
                  .build());
        }
      }
    }
    return trials;
  }

  /** A batch that kept its named ledger would reuse the first trial's rows, and look free. */
  private static @Nullable String inputOfTrial(TaskRequest task) {
    String input = task.getInput();
    return task.getAgent().equals(RequestCheck.BATCH_AGENT)
            && input != null
            && PlainJson.parse(input) instanceof ObjectNode batch
        ? batch.remove(List.of("ledger", "reuse")).toString()
        : input;
  }

  private void print(List<Scorecard> cards) {
    TextTable table =
        new TextTable(
            "SET-UP",
            "RUNS",
            "COMPLETED",
            "EVIDENCE",
            "FALSE CLAIMS",
            "P95",
            "COST/SUCCESS",
            "STEPS",
            "TOKENS");
    for (Scorecard card : cards) {
      output.json(JSON.valueToTree(card));
      table.row(
          card.setup(),
          String.valueOf(card.runs()),
          percent(card.completionRate()),
          percent(card.evidenceCoverage()),
          String.valueOf(card.falseClaims()),
          Words.span(Duration.ofMillis(card.p95Ms())),
          card.costPerSuccessMicros() == null ? "" : Money.dollars(card.costPerSuccessMicros()),
          spread(card.steps()),
          spread(card.tokens()));
    }
    output.table(table, "No task ran.");
    output.line("Steps and tokens are least / median / most.");
    for (Scorecard card : cards) {
      Scorecard.Worst worst = card.worst();
      output.line(
          "Worst run of %s: %s, %s (%s): %s"
              .formatted(
                  card.setup(),
                  worst.taskId(),
                  Words.plain(worst.status()),
                  Words.plain(worst.reason()),
                  SafeText.line(worst.summary(), 120)));
    }
  }

  private static String percent(@Nullable Double share) {
    return share == null ? "" : Math.round(share * 100) + "%";
  }

  private static String spread(Scorecard.Spread spread) {
    return spread.min() + " / " + spread.median() + " / " + spread.max();
  }
}
