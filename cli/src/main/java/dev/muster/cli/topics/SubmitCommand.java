package dev.muster.cli.topics;

import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackOptions;
import dev.muster.cli.output.Output;
import dev.muster.cli.tasks.Submission;
import dev.muster.cli.tasks.TaskFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code muster submit}. */
@Command(name = "submit", description = "Publish the tasks of a file.")
public final class SubmitCommand implements Callable<Integer> {
  @Parameters(paramLabel = "FILE", description = "YAML, JSON or JSON Lines; - reads stdin.")
  private Path file;

  @Option(names = "--wait", description = "Show progress, and print each task's report.")
  private boolean await;

  @Mixin private Output output;
  @Mixin private StackOptions options;

  @Override
  public Integer call() throws IOException, InterruptedException {
    TaskFile tasks = TaskFile.read(file);
    try (Stack stack = options.open()) {
      var submission = new Submission(stack, tasks, output);
      return await ? submission.awaitReports() : submission.awaitAcceptance();
    }
  }
}
