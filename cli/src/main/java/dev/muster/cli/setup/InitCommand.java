package dev.muster.cli.setup;

import static java.util.Objects.requireNonNull;

import dev.muster.cli.connection.Api;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Output;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Writes a project that runs as it is, with no key and no other program than a shell. */
@Command(name = "init", description = "Write a starter project.")
public final class InitCommand implements Callable<Integer> {
  private static final List<String> FILES = List.of("muster.yaml", "task.yaml", "count.sh");

  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      description = "Where to write it (default: the current folder).")
  private Path folder = Path.of(".");

  @Mixin private Output output;

  @Override
  public Integer call() throws IOException {
    if (Files.exists(folder) && !Files.isDirectory(folder)) {
      throw CliException.badInput(folder + " is a file, not a folder.");
    }
    for (String name : FILES) {
      if (Files.exists(folder.resolve(name), LinkOption.NOFOLLOW_LINKS)) {
        throw CliException.badInput(folder.resolve(name) + " exists, so nothing was written.");
      }
    }
    Files.createDirectories(folder);
    for (String name : FILES) {
      try (InputStream starter = InitCommand.class.getResourceAsStream("starter/" + name)) {
        Files.copy(requireNonNull(starter), folder.resolve(name));
      }
      output.json(Api.body().put("file", folder.resolve(name).toString()));
    }
    Path ignored = folder.resolve(".gitignore");
    if (!Files.exists(ignored, LinkOption.NOFOLLOW_LINKS)) {
      Files.writeString(ignored, ".muster/\n");
      output.json(Api.body().put("file", ignored.toString()));
    }
    output.line("Wrote " + String.join(", ", FILES) + " in " + folder + ".");
    output.line("Give that folder to 'muster run' to try it.");
    return Exit.OK;
  }
}
