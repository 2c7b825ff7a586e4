package dev.muster.cli.debug;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.Tone;
import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.kernel.replay.Fork;
import dev.muster.kernel.replay.JournalFile;
import dev.muster.kernel.replay.Provenance;
import dev.muster.kernel.replay.Recording;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Report;
import dev.muster.stack.Journals;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code muster fork}. */
@Command(
    name = "fork",
    description =
        "Run a task again with another prompt or model on its recorded tool results, and diff.")
public final class ForkCommand extends JournalCommand {
  @Option(
      names = "--config",
      paramLabel = "FILE",
      description = "The file that defines the model (default: muster.yaml).")
  private Path config = Path.of("muster.yaml");

  @Option(
      names = "--model",
      paramLabel = "NAME",
      description = "An entry of its models (default: the agent's).")
  private @Nullable String model;

  @Option(
      names = "--instructions",
      paramLabel = "TEXT",
      description =
          "Other instructions (default: the agent's in the file, else the recorded ones).")
  private @Nullable String instructions;

  @Option(
      names = "--export",
      paramLabel = "FILE",
      description = "Save the fork's journal, for --journal.")
  private @Nullable Path export;

  @Override
  int run(Recording recording, Provenance.Records records)
      throws IOException, InterruptedException {
    ConfigNode root = ConfigFile.read(config);
    Journals.Forked forked = Journals.fork(recording, root, model, instructions);
    Fork fork = forked.fork();
    if (export != null) {
      JournalFile.write(fork.journal(), export);
    }
    print(recording, fork, forked.liveCalls());
    return fork.failure().isEmpty() ? Exit.OK : Exit.FAILED;
  }

  private void print(Recording original, Fork fork, List<String> liveCalls) {
    for (String line : fork.diff()) {
      output.line(
          line.startsWith("+") ? Tone.GOOD : line.startsWith("-") ? Tone.BAD : Tone.QUIET,
          SafeText.line(line, 400),
          "");
    }
    if (fork.diff().isEmpty()) {
      output.line("The fork made the same calls and gave the same report.");
    }
    liveCalls.forEach(call -> output.line("Made live: " + SafeText.line(call, 400)));
    output.line(
        "Recorded: "
            + StepView.usage(original.usage())
            + ".\nFork:     "
            + StepView.usage(fork.journal().usage())
            + ".");
    fork.failure().ifPresent(why -> output.line(Tone.BAD, "The fork gave no report.", " " + why));

    ObjectNode json =
        Api.body()
            .put("task_id", original.request().getTaskId())
            .put("failure", fork.failure().orElse(null));
    fork.diff().forEach(json.putArray("diff")::add);
    liveCalls.forEach(json.putArray("live_calls")::add);
    fork.journal()
        .report()
        .ifPresent(
            report ->
                json.set(
                    "report",
                    PlainJson.toTree(
                        Report.newBuilder(report).setUsage(fork.journal().usage()).build())));
    output.json(json);
  }
}
