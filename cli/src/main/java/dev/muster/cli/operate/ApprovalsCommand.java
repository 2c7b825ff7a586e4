package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Outline;
import dev.muster.cli.output.Tone;
import dev.muster.cli.output.Words;
import dev.muster.cli.tasks.Remedies;
import dev.muster.schemas.routes.Route;
import java.time.Duration;
import java.time.Instant;
import picocli.CommandLine.Command;

/** {@code muster approvals}. */
@Command(name = "approvals", description = "List the calls that wait for a person's consent.")
public final class ApprovalsCommand extends StackCommand {
  @Override
  protected int run(Stack stack) {
    boolean any = false;
    for (JsonNode approval : stack.api().pages(Route.APPROVALS.path(), "approvals")) {
      any = true;
      output.json(approval);
      Instant expires = Instant.parse(approval.path("expires_at").asText());
      String id = approval.path("id").asText();
      output.line(
          Tone.HEADING,
          id,
          "  %s wants to call %s (expires in %s)"
              .formatted(
                  approval.path("task_id").asText(),
                  approval.path("tool").asText(),
                  Words.span(Duration.between(Instant.now(), expires))));
      // Never cut short: an approval binds all of the arguments.
      Outline.of(approval.path("arguments")).forEach(line -> output.line("    " + line));
      Remedies.unread(approval).forEach(line -> output.line(Tone.BAD, "  " + line, ""));
      output.line("  " + stack.commandLine("approve", id) + "\n");
    }
    if (!any) {
      output.line("Nothing waits for approval.");
    }
    return Exit.OK;
  }
}
