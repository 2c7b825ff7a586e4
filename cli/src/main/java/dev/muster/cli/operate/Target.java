package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Output;
import dev.muster.cli.search.TaskFilters;
import dev.muster.schemas.routes.Route;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A task, a run, or the tasks that match filters. */
final class Target {
  @Parameters(arity = "0..1", paramLabel = "TASK", description = "A task's id.")
  private @Nullable String task;

  @Mixin private TaskFilters filters;

  @Option(names = "--yes", description = "Act on the tasks that match, without asking.")
  private boolean yes;

  int act(Api api, Route ofTask, Route ofRun, BulkAction bulk, ObjectNode body, Output output) {
    if ((task == null) == filters.isEmpty()) {
      throw CliException.badInput(
          "Name either a TASK or a --run RUN, or give filters such as --agent.");
    }
    if (task != null) {
      return OperatorCommand.print(api.send(ofTask, body, task), output);
    }
    Optional<String> run = filters.onlyRun();
    return run.isPresent()
        ? OperatorCommand.print(api.send(ofRun, body, run.get()), output)
        : bulk.run(api, filters, body, yes, output);
  }
}
