package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.CliException;
import dev.muster.schemas.routes.Route;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A task or a run. */
final class Target {
  @Parameters(arity = "0..1", paramLabel = "TASK", description = "A task's id.")
  private @Nullable String task;

  @Option(names = "--run", paramLabel = "RUN", description = "A run's id, in place of TASK.")
  private @Nullable String run;

  JsonNode send(Api api, Route ofTask, Route ofRun, JsonNode body) {
    if (task != null && run == null) {
      return api.send(ofTask, body, task);
    }
    if (run != null && task == null) {
      return api.send(ofRun, body, run);
    }
    throw CliException.badInput("Name either a TASK or a --run RUN.");
  }
}
