package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.CliException;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code muster reconcile}. */
@Command(name = "reconcile", description = "Say what came of a call whose outcome is unknown.")
public final class ReconcileCommand extends OperatorCommand {
  @Parameters(paramLabel = "TASK", description = "A task's id.")
  private String task;

  @Option(
      names = "--happened",
      paramLabel = "RESULT",
      description = "The effect took place, with this result (JSON, or else text).")
  private @Nullable String result;

  @Option(names = "--not-happened", description = "It did not, so the call may be made again.")
  private boolean notHappened;

  @Option(
      names = "--call",
      paramLabel = "KEY",
      description = "Which call, if the task has several; 'muster why' names them.")
  private @Nullable String call;

  @Override
  JsonNode send(Api api) {
    if (notHappened == (result != null)) {
      throw CliException.badInput("Give either --happened RESULT or --not-happened.");
    }
    ObjectNode body = Api.body().put("happened", !notHappened).put("call_key", call);
    if (result != null) {
      body.set("result", PlainJson.parseOrText(result));
    }
    return api.send(Route.RECONCILE, body, task);
  }
}
