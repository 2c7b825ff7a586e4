package dev.muster.cli.audit;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Words;
import dev.muster.schemas.common.Spelling;
import dev.muster.stack.AdmissionAudit;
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
    ObjectNode result = AdmissionAudit.run(stack.connection());
    boolean same = result.path("ok").asBoolean();
    long pending = result.path("pending").asLong();
    output.line(
        "Replayed %s from %s, under version %d of the rules, and reproduced %s."
            .formatted(
                Words.count(result.path("commands").asLong(), "command"),
                result.path("from_snapshot").asBoolean() ? "a snapshot" : "the start",
                result.path("rules").asInt(),
                Words.count(result.path("decisions").asLong(), "decision")));
    JsonNode range = result.path("range");
    if (range.isObject()) {
      output.line(
          "Checked offsets %d to %d of admission, from %s to %s."
              .formatted(
                  range.path("from_offset").asLong(),
                  range.path("to_offset").asLong(),
                  range.path("from").asText(),
                  range.path("to").asText()));
    }
    if (!same) {
      describe(result.path("difference"));
    } else if (pending > 0) {
      output.line("No difference. The scheduler has yet to record " + pending + " more.");
    } else {
      output.line("No difference.");
    }
    output.json(result);
    return same ? Exit.OK : Exit.FAILED;
  }

  private void describe(JsonNode difference) {
    output.line(
        "The first difference is at offset %d of decisions: %s."
            .formatted(difference.path("offset").asLong(), difference.path("summary").asText()));
    output.line("  recorded: " + difference.path("recorded"));
    output.line("  replayed: " + difference.path("replayed"));
  }
}
