package dev.muster.cli.debug;

import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackOptions;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.Words;
import dev.muster.cli.tasks.Progress;
import dev.muster.cli.topics.Since;
import dev.muster.client.Internal;
import dev.muster.client.MusterClient;
import dev.muster.config.ClusterConfig;
import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.kernel.replay.Recording;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.stack.BacktestWorker;
import dev.muster.stack.Lifetime;
import dev.muster.stack.WorkerLauncher;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.StreamSupport;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code muster backtest}. */
@Command(
    name = "backtest",
    description = "Run a changed agent on a trigger's past records, with no effects, and compare.")
public final class BacktestCommand implements Callable<Integer> {
  private static final int MOST_RECORDS = 10_000;
  private static final int MOST_PARALLEL = 64;
  private static final int PAGE = 1_000;

  private record Repeat(Report original, CompletableFuture<Report> report) {}

  @Parameters(paramLabel = "TRIGGER", description = "A trigger of the file.")
  private String trigger;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      required = true,
      converter = Since.class,
      description = "Take the tasks that ended after a time, or within an age (7d).")
  private Instant since;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The changed agents and trigger (default: muster.yaml).")
  private Path config = Path.of(WorkerLauncher.CONFIG_NAME);

  @Option(
      names = "--limit",
      paramLabel = "N",
      description = "Take only the latest N records (default: 100).")
  private int limit = 100;

  @Option(
      names = "--max-cost",
      paramLabel = "USD",
      description = "Spend at most this much in all (default: 1).")
  private double maxCost = 1;

  @Option(names = "--parallel", paramLabel = "N", description = "Records at once (default: 1).")
  private int parallel = 1;

  @Mixin private StackOptions options;
  @Mixin private Output output;

  @Override
  public Integer call() throws Exception {
    if (limit < 1 || limit > MOST_RECORDS || parallel < 1 || parallel > MOST_PARALLEL) {
      throw CliException.badInput(
          "--limit is from 1 to %d, and --parallel from 1 to %d."
              .formatted(MOST_RECORDS, MOST_PARALLEL));
    }
    if (!Double.isFinite(maxCost) || maxCost < 0) {
      throw CliException.badInput("--max-cost is a number of dollars, 0 or more.");
    }
    ConfigNode project = ConfigFile.read(config);
    options.cluster().fillFrom(ClusterConfig.read(project));
    try (var lifetime = new Lifetime(() -> output.note("Stopping the backtest."))) {
      Stack stack = lifetime.add(options.open());
      Connection connection = stack.connection();
      var worker =
          new BacktestWorker(
              project, trigger, connection.namespace(), Math.round(maxCost * 1e6), lifetime);
      List<String> originals = originals(stack, worker);
      if (originals.isEmpty()) {
        throw CliException.badInput("No task of " + trigger + " has ended since " + since + ".");
      }
      worker.start(connection, stack.server(), stack.token(), lifetime);
      // No other worker could ever take what an interruption leaves behind.
      lifetime.add(
          (AutoCloseable) () -> stack.api().send(Route.STOP_RUN, Api.body(), worker.runId()));
      output.note(
          "Repeating %s in the run %s."
              .formatted(Words.count(originals.size(), "task"), worker.runId()));
      var view = new BacktestView(output);
      repeat(originals, worker, stack, lifetime.add(Internal.connect(connection)), view);
      view.finish(worker.runId(), originals.size(), worker.spentMicros());
      if (!worker.cutShort().isEmpty()) {
        output.note(
            "It stopped after %d of %d, since the next call might have passed --max-cost."
                .formatted(view.compared(), originals.size()));
      }
      return view.compared() == originals.size() ? Exit.OK : Exit.PARTIAL;
    }
  }

  /** The ids of the latest tasks, in the order in which they were accepted. */
  private List<String> originals(Stack stack, BacktestWorker worker) {
    String search =
        Urls.with(
            Route.SEARCH_TASKS.path(),
            "label",
            worker.label(),
            "state",
            "ENDED",
            "since",
            since,
            "limit",
            Math.min(limit, PAGE));
    return StreamSupport.stream(stack.api().pages(search, "tasks").spliterator(), false)
        .limit(limit)
        .map(task -> task.path("task_id").asText())
        .toList()
        .reversed();
  }

  private void repeat(
      List<String> originals,
      BacktestWorker worker,
      Stack stack,
      MusterClient client,
      BacktestView view)
      throws InterruptedException, ExecutionException {
    var progress = new Progress(output, stack, Set.of());
    Internal.followDecisions(client, progress::add);
    var records = new StackRecords(stack);
    Deque<Repeat> underWay = new ArrayDeque<>();
    int next = 0;
    while (!underWay.isEmpty() || (next < originals.size() && worker.cutShort().isEmpty())) {
      if (underWay.size() < parallel && next < originals.size() && worker.cutShort().isEmpty()) {
        String id = originals.get(next++);
        Optional<Report> original = records.report(id);
        List<Recording> journals = journals(records, id);
        if (original.isEmpty() || journals.isEmpty()) {
          output.note(id + " is left out, since it never ran, runs again, or is no longer kept.");
        } else {
          TaskRequest request = worker.repeat(next, journals);
          progress.begin(request.getTaskId());
          underWay.add(new Repeat(original.get(), client.submit(request).report()));
        }
        continue;
      }
      Repeat oldest = underWay.remove();
      Report report = progress.await(oldest.report());
      String id = oldest.original().getTaskId();
      List<String> newCalls = worker.finish(id);
      if (!worker.cutShort().contains(id)) {
        view.add(new ResultComparison(oldest.original(), report, newCalls));
      }
    }
  }

  /** A task's journal, and then those of its descendants. */
  private static List<Recording> journals(StackRecords records, String taskId) {
    List<Recording> found = new ArrayList<>(records.journal(taskId).stream().toList());
    for (int i = 0; i < found.size(); i++) {
      found.get(i).children().forEach(child -> records.journal(child).ifPresent(found::add));
    }
    return found;
  }
}
