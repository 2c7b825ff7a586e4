package dev.muster.cli.output;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import java.io.PrintWriter;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/** Turns what a command throws into a message on stderr and an exit code. */
public final class Failures {
  private Failures() {}

  public static int badUsage(ParameterException failure, String[] args) {
    CommandLine command = failure.getCommandLine();
    PrintWriter err = command.getErr();
    err.println("muster: " + SafeText.block(describe(failure)));
    err.println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
    err.flush();
    return Exit.BAD_INPUT;
  }

  public static int report(Exception failure, PrintWriter err) {
    CliException explained = explain(failure);
    err.println("muster: " + SafeText.block(String.valueOf(explained.getMessage())));
    if (System.getenv("MUSTER_DEBUG") != null) {
      failure.printStackTrace(err);
    }
    err.flush();
    return explained.exitCode();
  }

  /** The message that {@link #report} would print. */
  public static String explanation(Exception failure) {
    return String.valueOf(explain(failure).getMessage());
  }

  private static String describe(ParameterException failure) {
    if (!(failure instanceof UnmatchedArgumentException unmatched)
        || unmatched.getUnmatched().isEmpty()) {
      return messageOf(failure);
    }
    String word = unmatched.getUnmatched().getFirst();
    CommandSpec command = failure.getCommandLine().getCommandSpec();
    if (unmatched.isUnknownOption()) {
      return Spelling.unknown("option", word.split("=", 2)[0], command.optionsMap().keySet());
    }
    return command.subcommands().isEmpty()
        ? "unexpected argument " + Spelling.quote(word)
        : Spelling.unknown("command", word, command.subcommands().keySet());
  }

  private static CliException explain(Throwable failure) {
    return switch (failure) {
      case CliException known -> known;
      case InvalidInputException invalid -> CliException.badInput(messageOf(invalid));
      case NoSuchFileException missing ->
          CliException.badInput(missing.getFile() + ": no such file");
      case AccessDeniedException denied ->
          CliException.badInput(denied.getFile() + ": permission denied");
      default -> explainByCause(failure);
    };
  }

  private static CliException explainByCause(Throwable failure) {
    Throwable cause = failure.getCause();
    if (cause == null) {
      return CliException.failed(messageOf(failure));
    }
    CliException inner = explain(cause);
    String outer = messageOf(failure);
    if (inner.exitCode() == Exit.BAD_INPUT || outer.equals(cause.toString())) {
      return inner;
    }
    return CliException.failed(
        outer.contains(messageOf(inner)) ? outer : outer + ": " + messageOf(inner));
  }

  private static String messageOf(Throwable failure) {
    String message = failure.getMessage();
    return message == null ? failure.getClass().getSimpleName() : message;
  }
}
