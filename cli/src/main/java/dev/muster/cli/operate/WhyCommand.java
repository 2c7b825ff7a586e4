package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Tone;
import dev.muster.cli.output.Words;
import dev.muster.cli.tasks.Remedies;
import dev.muster.schemas.routes.Route;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code muster why}. */
@Command(name = "why", description = "Say why a task is not running, and what would change that.")
public final class WhyCommand extends StackCommand {
  @Parameters(paramLabel = "TASK", description = "A task's id.")
  private String task;

  @Override
  protected int run(Stack stack) {
    JsonNode detail = stack.api().get(Route.TASK.path(task));
    JsonNode why = detail.path("why");
    output.json(why);
    output.line(
        Tone.HEADING,
        task + " (" + Words.plain(why.path("phase").asText()) + ")",
        ": " + why.path("message").asText());
    List<String> holders = why.path("holders").valueStream().map(JsonNode::asText).toList();
    if (!holders.isEmpty()) {
      boolean children = why.path("blocker").asText().equals("CHILDREN");
      output.line((children ? "  Waiting for: " : "  Held by: ") + String.join(", ", holders));
    }
    Remedies.of(detail, stack).forEach(line -> output.line("  " + line));
    return Exit.OK;
  }
}
