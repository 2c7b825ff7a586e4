package dev.muster.cli.operate;

import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.schemas.routes.Route;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code muster stop}. */
@Command(
    name = "stop",
    description = "Stop a task, a run or all tasks that match, with their descendants.")
public final class StopCommand extends StackCommand {
  @Mixin private Target target;

  @Override
  protected int run(Stack stack) {
    return target.act(
        stack.api(), Route.STOP_TASK, Route.STOP_RUN, BulkAction.STOP, Api.body(), output);
  }
}
