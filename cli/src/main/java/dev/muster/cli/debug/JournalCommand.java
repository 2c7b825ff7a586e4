package dev.muster.cli.debug;

import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackOptions;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Output;
import dev.muster.kernel.replay.JournalFile;
import dev.muster.kernel.replay.Provenance;
import dev.muster.kernel.replay.Recording;
import dev.muster.schemas.task.Report;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** A command that works on one journal, from a stack or from an exported file. */
abstract class JournalCommand implements Callable<Integer> {
  @Mixin protected Output output;

  @Parameters(paramLabel = "TASK", arity = "0..1", description = "A task's id.")
  private @Nullable String task;

  @Option(
      names = "--journal",
      paramLabel = "FILE",
      description = "A journal from 'trace --export', in place of TASK.")
  private @Nullable Path file;

  @Mixin private StackOptions options;

  /** Returns the exit code. {@code records} has the task's report, and its children's. */
  abstract int run(Recording recording, Provenance.Records records) throws Exception;

  @Override
  public final Integer call() throws Exception {
    if (file != null && task == null) {
      Recording recording = JournalFile.read(file);
      return run(recording, new OneJournal(recording));
    }
    if (file != null || task == null) {
      throw CliException.badInput("Give either a task's id or --journal FILE.");
    }
    try (Stack stack = options.open()) {
      StackRecords records = new StackRecords(stack);
      return run(records.require(task), records);
    }
  }

  private record OneJournal(Recording recording) implements Provenance.Records {
    @Override
    public Optional<Report> report(String taskId) {
      return journal(taskId)
          .flatMap(Recording::report)
          .map(
              report ->
                  Report.newBuilder(report)
                      .setTaskId(taskId)
                      .setAgent(recording.request().getAgent())
                      .build());
    }

    @Override
    public Optional<Recording> journal(String taskId) {
      return Optional.of(recording).filter(only -> only.request().getTaskId().equals(taskId));
    }
  }
}
