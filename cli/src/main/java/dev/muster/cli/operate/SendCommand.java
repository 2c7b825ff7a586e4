package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.schemas.routes.Route;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code muster send}. */
@Command(name = "send", description = "Send a task a message, or answer its question.")
public final class SendCommand extends OperatorCommand {
  @Parameters(index = "0", paramLabel = "TASK", description = "A task's id.")
  private String task;

  @Parameters(index = "1", paramLabel = "TEXT", description = "It arrives at the next step.")
  private String text;

  @Override
  JsonNode send(Api api) {
    return api.send(Route.SEND, Api.body().put("text", text), task);
  }
}
