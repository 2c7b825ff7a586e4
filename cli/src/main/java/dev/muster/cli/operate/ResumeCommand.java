package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code muster resume}. */
@Command(
    name = "resume",
    description = "Carry on with an ended task or all that match, or reopen a stopped run.")
public final class ResumeCommand extends StackCommand {
  private static final String PER_TOOL = "per_tool.";

  @Mixin private Target target;

  @Option(
      names = "--budget",
      paramLabel = "K=V",
      split = ",",
      description = "A new total, such as tokens=80000, hard_timeout=5m or per_tool.fetch=20.")
  private Map<String, String> budget = new LinkedHashMap<>();

  @Override
  protected int run(Stack stack) {
    ObjectNode body = Api.body();
    budget.forEach((key, value) -> raise(body.withObjectProperty("budget"), key, value));
    return target.act(
        stack.api(), Route.RESUME_TASK, Route.RESUME_RUN, BulkAction.RESUME, body, output);
  }

  private static void raise(ObjectNode budget, String key, String text) {
    JsonNode value =
        text.matches("true|false|-?(0|[1-9]\\d*)(\\.\\d+)?") && !key.matches("(soft|hard)_timeout")
            ? PlainJson.parse(text)
            : TextNode.valueOf(text);
    if (key.startsWith(PER_TOOL)) {
      budget.withObjectProperty("per_tool").set(key.substring(PER_TOOL.length()), value);
    } else {
      budget.set(key, value);
    }
  }
}
