package dev.muster.cli;

import dev.muster.cli.output.Output;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.function.Consumer;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** What a command printed, and how it ended. */
public record Printed(int exitCode, String out, String err) {
  /** Runs {@code muster} in this process. */
  public static Printed byMuster(String... args) {
    var out = new StringWriter();
    var err = new StringWriter();
    int exitCode = Main.run(new PrintWriter(out), new PrintWriter(err), args);
    return new Printed(exitCode, out.toString(), err.toString());
  }

  /** What {@code printing} writes to the stdout of a command that has these arguments. */
  public static String by(Consumer<Output> printing, String... args) {
    var out = new StringWriter();
    var command = new Blank();
    new CommandLine(command)
        .setOut(new PrintWriter(out))
        .setColorScheme(CommandLine.Help.defaultColorScheme(CommandLine.Help.Ansi.OFF))
        .parseArgs(args);
    printing.accept(command.output);
    return out.toString();
  }

  @Command
  private static final class Blank {
    @Mixin private Output output;
  }
}
