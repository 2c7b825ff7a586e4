package dev.muster.cli.operate;

import dev.muster.cli.connection.Api;
import dev.muster.cli.output.CliException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A task or a run. */
final class Target {
  @Parameters(arity = "0..1", paramLabel = "TASK", description = "A task's id.")
  private @Nullable String task;

  @Option(names = "--run", paramLabel = "RUN", description = "A run's id, in place of TASK.")
  private @Nullable String run;

  String path() {
    if (task != null && run == null) {
      return Api.path("tasks/%s", task);
    }
    if (run != null && task == null) {
      return Api.path("runs/%s", run);
    }
    throw CliException.badInput("Name either a TASK or a --run RUN.");
  }
}
