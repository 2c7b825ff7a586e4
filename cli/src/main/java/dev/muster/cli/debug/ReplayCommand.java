package dev.muster.cli.debug;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.Tone;
import dev.muster.cli.output.Words;
import dev.muster.kernel.replay.Provenance;
import dev.muster.kernel.replay.Recording;
import dev.muster.kernel.replay.Replay;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.json.PlainJson;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code muster replay}. */
@Command(
    name = "replay",
    description = "Run a task again from its journal, with no model and no tool, and compare.")
public final class ReplayCommand extends JournalCommand {
  @Option(names = "--contexts", description = "Show each step in full, with its exact context.")
  private boolean contexts;

  @Override
  int run(Recording recording, Provenance.Records records) {
    Replay replay = Replay.of(recording);
    StepView steps = new StepView(output, recording);
    for (Committed step : recording.steps()) {
      if (contexts) {
        steps.full(step, replay.contexts().get(step.getStep().getNumber()));
      } else {
        steps.brief(step);
      }
    }
    boolean same = replay.differences().isEmpty();
    ObjectNode verdict =
        Api.body()
            .put("task_id", recording.request().getTaskId())
            .put("rerun", replay.rerun())
            .put("identical", same)
            .put("contexts", replay.contexts().size());
    replay.differences().forEach(verdict.putArray("differences")::add);
    replay
        .report()
        .ifPresent(
            report ->
                verdict.set(
                    "report",
                    PlainJson.toTree(report)
                        .retain(
                            "status",
                            "reason",
                            "summary",
                            "output",
                            "facts",
                            "hypotheses",
                            "unknowns",
                            "gaps",
                            "next")));
    output.json(verdict);
    if (!replay.rerun()) {
      output.line(
          "These are the recorded steps. Only a model agent's code runs again in a replay.");
    } else if (same) {
      String report =
          replay
              .report()
              .map(
                  given ->
                      " and the report (" + Words.plain(given.getStatus()) + ") are as recorded.")
              .orElse(" as recorded. The agent gave no report.");
      output.line(
          Tone.GOOD, "IDENTICAL", "  " + Words.count(replay.contexts().size(), "context") + report);
    } else {
      output.line(Tone.BAD, "DIFFERENT", "");
      replay
          .differences()
          .forEach(difference -> output.line("  " + SafeText.line(difference, 400)));
    }
    return same ? Exit.OK : Exit.FAILED;
  }
}
