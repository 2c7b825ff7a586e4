package dev.muster.cli.launch;

import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.Output;
import dev.muster.config.ConfigNode;
import dev.muster.config.LimitsConfig;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.topics.Connection;
import dev.muster.stack.ConfigWatch;
import dev.muster.stack.DataFolder;
import dev.muster.stack.Lifetime;
import dev.muster.stack.LocalStack;
import dev.muster.stack.LocalWorker;
import dev.muster.stack.MemorySection;
import dev.muster.stack.TriggersSection;
import dev.muster.stack.WorkerLauncher;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Keeps a whole stack running in one process. */
@Command(name = "dev", description = "Run Kafka, every service and a worker in one process.")
public final class DevCommand implements Callable<Integer> {
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The agents and limits (default: muster.yaml, if there is one).")
  private @Nullable Path config;

  @Option(
      names = "--kafka-port",
      paramLabel = "N",
      description = "The broker's port, or 0 for a free one (default: 9092 if it is free).")
  private @Nullable Integer kafkaPort;

  @Option(names = "--no-worker", description = "Leave the work to 'muster worker' processes.")
  private boolean noWorker;

  @Mixin private ListenOptions listen;
  @Mixin private LocalOptions local;
  @Mixin private Output output;

  @Override
  public Integer call() throws Exception {
    Path configFile = config != null ? config : Path.of(WorkerLauncher.CONFIG_NAME);
    var watch = new ConfigWatch(configFile, output::note).fix("memory");
    ConfigNode project =
        config != null || Files.exists(configFile) ? local.read(configFile, output) : null;
    Limits limits = project == null ? null : LimitsConfig.read(project);
    var triggers = new TriggersSection(project, local.namespace());
    DataFolder data = local.dataFolder(configFile);

    try (var lifetime = new Lifetime(() -> output.note("Stopping."))) {
      LocalStack.occupy(data, lifetime);
      MemorySection.apply(project, data);
      WorkerLauncher worker =
          project == null || noWorker ? null : lifetime.add(new WorkerLauncher(project));
      if (worker != null) {
        worker
            .idleLimit()
            .ifPresent(problem -> output.note("Unless another worker offers it: " + problem));
        triggers
            .lackingAgents(worker.agents())
            .forEach(problem -> output.note("Unless another worker offers it: " + problem));
      }
      output.status("Starting Kafka");
      var address =
          new LocalStack.Address(
              local.namespace(), listen.endpoint(), LocalStack.kafkaPort(kafkaPort));
      LocalStack stack = LocalStack.start(data, address, lifetime);
      if (limits != null) {
        Stack.own(stack).apply(limits);
      }
      if (worker != null) {
        worker.start(stack);
      }
      triggers.apply(stack);
      follow(watch, stack, limits, worker);
      watch.start(project, lifetime);
      stack.declareReady();
      describe(stack, worker);
      return stack.services().supervise(lifetime::await);
    }
  }

  private void follow(
      ConfigWatch watch,
      LocalStack stack,
      @Nullable Limits limits,
      @Nullable WorkerLauncher worker) {
    var own = new LocalWorker(stack, worker);
    watch.add(new LimitsFollower(limits, Stack.own(stack)::apply, own::hasEarlierAttempts));
    if (!noWorker) {
      watch.add(own).fix(WorkerLauncher.WORKSPACE_KEY);
    }
    watch.add(TriggersSection.follower(local.namespace(), edited -> edited.apply(stack)));
    stack.services().report(watch);
  }

  private void describe(LocalStack stack, @Nullable WorkerLauncher worker) {
    String agents =
        worker != null
            ? String.join(", ", worker.agents())
            : "none yet; start 'muster worker --config FILE --server " + stack.server() + "'";
    Connection connection = stack.connection();
    output.line(
        """
        Muster is ready at %s
          Kafka     %s
          Registry  %s
          Agents    %s
          Data      %s"""
            .formatted(
                stack.server(),
                connection.bootstrapServers(),
                connection.registry().url(),
                agents,
                stack.data().root()));
    output.json(
        Api.body()
            .put("state", "ready")
            .put("server", stack.server().toString())
            .put("bootstrap_servers", connection.bootstrapServers())
            .put("schema_registry_url", connection.registry().url()));
  }
}
