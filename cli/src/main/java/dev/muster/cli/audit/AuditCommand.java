package dev.muster.cli.audit;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Words;
import dev.muster.cli.stack.Stack;
import dev.muster.cli.stack.StackCommand;
import dev.muster.scheduler.audit.Audit;
import dev.muster.scheduler.audit.Difference;
import dev.muster.schemas.common.Spelling;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code muster audit admission}. */
@Command(
    name = "audit",
    description = "Replay the scheduler's commands, and compare every decision with the record.")
public final class AuditCommand extends StackCommand {
  private static final List<String> SUBJECTS = List.of("admission");

  @Parameters(paramLabel = "admission", description = "What to audit.")
  private String subject;

  @Override
  protected int run(Stack stack) {
    if (!SUBJECTS.contains(subject)) {
      throw CliException.badInput(Spelling.unknown("audit", subject, SUBJECTS));
    }
    Audit.Result result = Audit.run(stack.connection());
    Difference difference = result.difference();
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("ok", difference == null)
            .put("commands", result.commands())
            .put("decisions", result.decisions())
            .put("pending", result.pending());
    output.line(
        "Replayed %s, and reproduced %s."
            .formatted(
                Words.count(result.commands(), "command"),
                Words.count(result.decisions(), "decision")));
    if (difference != null) {
      describe(difference, json.putObject("difference"));
    } else if (result.pending() > 0) {
      output.line("No difference. The scheduler has yet to record " + result.pending() + " more.");
    } else {
      output.line("No difference.");
    }
    output.json(json);
    return difference == null ? Exit.OK : Exit.FAILED;
  }

  private void describe(Difference difference, ObjectNode json) {
    json.put("offset", difference.offset()).put("summary", difference.summary());
    json.set("recorded", difference.recorded());
    json.set("replayed", difference.replayed());
    output.line(
        "The first difference is at offset %d of decisions: %s."
            .formatted(difference.offset(), difference.summary()));
    output.line("  recorded: " + difference.recorded());
    output.line("  replayed: " + difference.replayed());
  }
}
