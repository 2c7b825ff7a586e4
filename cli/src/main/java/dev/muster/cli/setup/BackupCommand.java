package dev.muster.cli.setup;

import dev.muster.cli.connection.Api;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Output;
import dev.muster.stack.Backups;
import dev.muster.stack.DataFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code muster backup}. */
@Command(name = "backup", description = "Save the data folder of a stopped 'dev' to one file.")
public final class BackupCommand implements Callable<Integer> {
  @Parameters(paramLabel = "FILE", description = "The file to make.")
  private Path file;

  @Option(names = "--data", paramLabel = "DIR", description = "The folder (default: .muster).")
  private Path data = Path.of(DataFolder.DEFAULT_NAME);

  @Mixin private Output output;

  @Override
  public Integer call() throws IOException {
    Instant made = Backups.save(data, file);
    long bytes = Files.size(file);
    output.json(
        Api.body()
            .put("file", file.toString())
            .put("size_bytes", bytes)
            .put("made_at", made.toString()));
    output.line("Saved %s to %s (%d KiB).".formatted(data, file, Math.ceilDiv(bytes, 1024)));
    return Exit.OK;
  }
}
