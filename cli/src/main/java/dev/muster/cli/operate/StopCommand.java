package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.schemas.routes.Route;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code muster stop}. */
@Command(name = "stop", description = "Stop a task or a run, with all its descendants.")
public final class StopCommand extends OperatorCommand {
  @Mixin private Target target;

  @Override
  JsonNode send(Api api) {
    return target.send(api, Route.STOP_TASK, Route.STOP_RUN, Api.body());
  }
}
