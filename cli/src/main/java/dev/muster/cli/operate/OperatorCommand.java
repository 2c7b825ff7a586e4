package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.output.Exit;
import dev.muster.cli.stack.Api;
import dev.muster.cli.stack.Stack;
import dev.muster.cli.stack.StackCommand;
import java.io.IOException;

/** A command that asks the scheduler for one change, and prints the receipt. */
abstract class OperatorCommand extends StackCommand {
  abstract JsonNode send(Api api) throws IOException;

  @Override
  protected final int run(Stack stack) throws IOException {
    JsonNode receipt = send(stack.api());
    output.json(receipt);
    output.line(receipt.path("message").asText());
    return Exit.OK;
  }
}
