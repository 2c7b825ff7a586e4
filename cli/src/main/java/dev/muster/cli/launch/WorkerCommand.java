package dev.muster.cli.launch;

import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackOptions;
import dev.muster.cli.output.Output;
import dev.muster.config.ClusterConfig;
import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.stack.ConfigWatch;
import dev.muster.stack.DataFolder;
import dev.muster.stack.Lifetime;
import dev.muster.stack.Logs;
import dev.muster.stack.WorkerLauncher;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs the agents of one file for a stack that is elsewhere. */
@Command(name = "worker", description = "Run the agents of a muster.yaml for a stack.")
public final class WorkerCommand implements Callable<Integer> {
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The agents (default: muster.yaml).")
  private Path config = Path.of(WorkerLauncher.CONFIG_NAME);

  @Mixin private StackOptions options;
  @Mixin private Output output;

  @Override
  public Integer call() throws Exception {
    var watch = new ConfigWatch(config, output::note);
    ConfigNode project = ConfigFile.read(config);
    DataFolder data = DataFolder.beside(config);
    try (var lifetime =
        new Lifetime(
            () -> output.note("Draining: running tasks finish or move to another worker."))) {
      // Workers may share a folder, and a log file has one writer.
      Path log = data.log("worker-" + ProcessHandle.current().pid());
      Logs.writeTo(log);
      WorkerLauncher worker = lifetime.add(new WorkerLauncher(project));
      options.cluster().fillFrom(ClusterConfig.read(project));
      Stack stack = lifetime.add(options.open());
      output.status("Waiting for a scheduler");
      worker.start(stack.connection(), stack.server(), stack.token(), lifetime);
      watch
          .add(worker)
          .fix("kafka", "schema_registry", WorkerLauncher.WORKSPACE_KEY)
          .start(project, lifetime);
      String written = Logs.isConfiguredByUser() ? null : log.toString();
      output.line(
          "The worker is ready, with "
              + String.join(", ", worker.agents())
              + (written == null ? "." : ". Its log is " + written));
      output.json(Api.body().put("state", "ready").put("log", written));
      return lifetime.await();
    }
  }
}
