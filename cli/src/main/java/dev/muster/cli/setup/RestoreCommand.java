package dev.muster.cli.setup;

import dev.muster.cli.connection.Api;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Output;
import dev.muster.stack.Backups;
import dev.muster.stack.DataFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code muster restore}. */
@Command(name = "restore", description = "Make a new data folder from a backup.")
public final class RestoreCommand implements Callable<Integer> {
  @Parameters(paramLabel = "FILE", description = "A file that 'muster backup' made.")
  private Path file;

  @Option(
      names = "--data",
      paramLabel = "DIR",
      description = "A new or empty folder (default: .muster).")
  private Path data = Path.of(DataFolder.DEFAULT_NAME);

  @Mixin private Output output;

  @Override
  public Integer call() throws IOException {
    Instant made = Backups.restore(file, data);
    output.json(Api.body().put("data", data.toString()).put("made_at", made.toString()));
    output.line("Restored " + data + " as it was at " + made + ".");
    output.note(
        """
        If the stack ran on after that, then before you start a worker on this folder:
          - Users who were erased since are back. Erase them again with 'muster erase --again FILE'.
          - Unfinished tasks go on, and make again the calls that they made since. See them with
            'muster ps --data DIR', and stop those that must not with 'muster stop TASK --data DIR'.""");
    return Exit.OK;
  }
}
