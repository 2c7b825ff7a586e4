package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Output;

/** A command that asks the scheduler for one change, and prints the receipt. */
abstract class OperatorCommand extends StackCommand {
  abstract JsonNode send(Api api);

  @Override
  protected final int run(Stack stack) {
    return print(send(stack.api()), output);
  }

  static int print(JsonNode receipt, Output output) {
    output.json(receipt);
    output.line(receipt.path("message").asText());
    return Exit.OK;
  }
}
