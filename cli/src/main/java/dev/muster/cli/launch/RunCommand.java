package dev.muster.cli.launch;

import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Output;
import dev.muster.cli.tasks.EarlierRuns;
import dev.muster.cli.tasks.SampleRun;
import dev.muster.cli.tasks.Submission;
import dev.muster.cli.tasks.TaskFile;
import dev.muster.config.ConfigNode;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.stack.DataFolder;
import dev.muster.stack.Endpoint;
import dev.muster.stack.Lifetime;
import dev.muster.stack.LocalStack;
import dev.muster.stack.MemorySection;
import dev.muster.stack.TopicTriggers;
import dev.muster.stack.WorkerLauncher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Runs one task file from start to finish, on a stack of its own. */
@Command(
    name = "run",
    description = {
      "Run a task file, or triggers on sample records, on an embedded stack.",
      "After a crash, the same command carries on."
    })
public final class RunCommand implements Callable<Integer> {
  private interface Work {
    /** Is called before the worker starts, and what it returns after. That gives the exit code. */
    Callable<Integer> prepare(LocalStack stack) throws IOException, InterruptedException;
  }

  @Parameters(
      paramLabel = "PATH",
      description = "A task file, or a folder that holds task.yaml or TOPIC.jsonl.")
  private Path path;

  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The agents (default: muster.yaml beside the task file).")
  private @Nullable Path config;

  @Option(
      names = "--unfinished",
      paramLabel = "stop|keep",
      description =
          "What to do with tasks that an interrupted run left, and the file does not hold.")
  private EarlierRuns.@Nullable Unfinished unfinished;

  @Mixin private LocalOptions local;
  @Mixin private Output output;

  @Override
  public Integer call() throws Exception {
    Path taskFile = Files.isDirectory(path) ? path.resolve("task.yaml") : path;
    Path configFile = config != null ? config : taskFile.resolveSibling(WorkerLauncher.CONFIG_NAME);
    if (Files.isDirectory(path) && !Files.exists(taskFile) && Files.exists(configFile)) {
      ConfigNode project = local.read(configFile, output);
      var triggers = new TopicTriggers(project, local.namespace());
      if (!triggers.agents().isEmpty()) {
        var samples = new SampleRun(path, triggers, output);
        return onStack(configFile, project, triggers.agents(), stack -> () -> samples.run(stack));
      }
    }
    TaskFile tasks = TaskFile.read(taskFile);
    List<String> agents = tasks.requests().stream().flatMap(RunCommand::agentsOf).toList();
    return onStack(
        configFile,
        local.read(configFile, output),
        agents,
        stack -> {
          var earlier = new EarlierRuns(Stack.own(stack), stack.data().root(), taskFile, output);
          earlier.begin(tasks, unfinished);
          return () -> {
            int exitCode = new Submission(Stack.own(stack), tasks, output).awaitReports();
            earlier.end();
            return exitCode;
          };
        });
  }

  private int onStack(Path configFile, ConfigNode project, List<String> agents, Work work)
      throws Exception {
    DataFolder data = local.dataFolder(configFile);
    try (var lifetime =
        new Lifetime(() -> output.note("Stopping. The same command carries on from here."))) {
      LocalStack.occupy(data, lifetime);
      MemorySection.apply(project, data);
      WorkerLauncher worker = lifetime.add(new WorkerLauncher(project));
      agents.forEach(agent -> requireAgent(agent, worker.agents(), configFile));
      worker
          .idleLimit()
          .ifPresent(
              problem -> {
                throw CliException.badInput(configFile + ": " + problem);
              });
      output.status("Starting Kafka");
      var address = new LocalStack.Address(local.namespace(), Endpoint.onFreePort(), 0);
      LocalStack stack = LocalStack.start(data, address, lifetime);
      Stack.own(stack).apply(worker.limits());
      Callable<Integer> prepared = work.prepare(stack);
      worker.start(stack);
      stack.declareReady();
      output.note("Running at " + stack.server() + ", with data and logs in " + data.root());
      return stack.services().supervise(prepared);
    }
  }

  private static Stream<String> agentsOf(TaskRequest request) {
    String input = request.getInput();
    return request.getAgent().equals(RequestCheck.BATCH_AGENT) && input != null
        ? Stream.of(PlainJson.parse(input).at("/each/agent").asText())
        : Stream.of(request.getAgent());
  }

  /** The scheduler would wait a minute for some other worker to offer it, and none can come. */
  private static void requireAgent(String agent, Set<String> agents, Path config) {
    if (!agents.contains(agent)) {
      throw CliException.badInput(config + ": " + Spelling.unknown("agent", agent, agents));
    }
  }
}
