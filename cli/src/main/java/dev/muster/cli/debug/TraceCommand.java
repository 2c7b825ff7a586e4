package dev.muster.cli.debug;

import dev.muster.api.Prompt;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.Tone;
import dev.muster.cli.tasks.ReportView;
import dev.muster.kernel.replay.JournalFile;
import dev.muster.kernel.replay.Provenance;
import dev.muster.kernel.replay.Recording;
import dev.muster.kernel.replay.Replay;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.journal.Abandoned;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.Ended;
import dev.muster.schemas.journal.Fence;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.Planned;
import dev.muster.schemas.journal.Signalled;
import dev.muster.schemas.journal.Started;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Report;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code muster trace}. */
@Command(
    name = "trace",
    description = "Show a task's steps, or the calls behind one of its claims.")
public final class TraceCommand extends JournalCommand {
  @Option(
      names = "--step",
      paramLabel = "N",
      description = "Show one step in full, with the exact context of a model call.")
  private @Nullable Integer number;

  @Option(
      names = "--claim",
      paramLabel = "FACT",
      description =
          "Walk from a fact of the report to its tool calls. Give its id, some of its words, or 'all'.")
  private @Nullable String claim;

  @Option(names = "--export", paramLabel = "FILE", description = "Save the journal, for --journal.")
  private @Nullable Path export;

  @Override
  int run(Recording recording, Provenance.Records records) throws IOException {
    if (Stream.of(number, claim, export).filter(Objects::nonNull).count() > 1) {
      throw CliException.badInput("Give only one of --step, --claim and --export.");
    }
    String task = recording.request().getTaskId();
    StepView steps = new StepView(output, recording);
    if (export != null) {
      JournalFile.write(recording, export);
      output.note("Wrote " + export + ". It holds every result in full, sensitive ones too.");
    } else if (claim != null) {
      Report report =
          records
              .report(task)
              .orElseThrow(() -> CliException.badInput(task + " has no report yet."));
      Provenance provenance = new Provenance(records);
      matching(report, claim)
          .forEach(fact -> new ClaimView(output).print(provenance.walk(report, fact)));
    } else if (number != null) {
      Committed step =
          recording
              .step(number)
              .orElseThrow(
                  () -> CliException.badInput(task + " has no finished step " + number + "."));
      steps.full(step, Recording.isModelCall(step) ? context(recording, number) : null);
    } else {
      output.line(
          Tone.HEADING,
          SafeText.line(task),
          "  "
              + SafeText.line(
                  recording.request().getAgent() + ": " + recording.request().getGoal(), 200));
      printAll(recording, steps);
      output.line("Its own usage: " + StepView.usage(recording.usage()) + ".\n");
      if (!output.isJson()) {
        records.report(task).ifPresent(new ReportView(output)::print);
      }
    }
    return Exit.OK;
  }

  private @Nullable Prompt context(Recording recording, int step) {
    Prompt context = Replay.of(recording).contexts().get(step);
    if (context == null) {
      output.note("This version of Muster does not rebuild the context that this step had.");
    }
    return context;
  }

  private void printAll(Recording recording, StepView steps) {
    for (JournalEntry entry : recording.entries()) {
      switch (entry.getBody()) {
        case Committed step -> steps.brief(step);
        case Started started when entry.getRef().getAttempt() > 1 ->
            aside("attempt " + entry.getRef().getAttempt() + " begins");
        case Planned planned when recording.step(planned.getStep().getNumber()).isEmpty() ->
            aside(
                "#"
                    + planned.getStep().getNumber()
                    + " "
                    + planned.getStep().getName()
                    + " began, and has no result");
        case Abandoned abandoned ->
            aside("#" + abandoned.getNumber() + ": " + abandoned.getDetail());
        case Signalled signalled -> {
          signalled.getMessages().forEach(message -> aside("message: " + message));
          if (signalled.getWrapUp()) {
            aside("told to wrap up");
          }
        }
        case Ended ended when ended.getReport() == null -> aside(ended.getDetail());
        case Fence fence -> aside("attempt " + entry.getRef().getAttempt() + " was lost");
        default -> {}
      }
    }
  }

  private void aside(String text) {
    output.line(Tone.QUIET, "      (" + SafeText.line(text, 200) + ")", "");
  }

  private static List<Fact> matching(Report report, String wanted) {
    List<Fact> facts =
        Provenance.fact(report, wanted)
            .map(List::of)
            .orElseGet(
                () ->
                    report.getFacts().stream()
                        .filter(
                            fact ->
                                wanted.equals("all")
                                    || fact.getClaim()
                                        .toLowerCase(Locale.ROOT)
                                        .contains(wanted.toLowerCase(Locale.ROOT)))
                        .toList());
    if (facts.isEmpty()) {
      throw CliException.badInput(
          "No fact of the report matches "
              + Spelling.quote(wanted)
              + ". It has: "
              + report.getFacts().stream().map(Fact::getId).toList());
    }
    return facts;
  }
}
