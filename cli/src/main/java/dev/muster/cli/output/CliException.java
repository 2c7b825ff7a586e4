package dev.muster.cli.output;

/** Ends a command with a message for the user, and no stack trace. */
public final class CliException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final int exitCode;

  private CliException(int exitCode, String message) {
    super(message);
    this.exitCode = exitCode;
  }

  /** The user can fix this by changing an argument or a file. */
  public static CliException badInput(String message) {
    return new CliException(Exit.BAD_INPUT, message);
  }

  /** The command was sound, and could not be carried out. */
  public static CliException failed(String message) {
    return new CliException(Exit.FAILED, message);
  }

  public int exitCode() {
    return exitCode;
  }
}
