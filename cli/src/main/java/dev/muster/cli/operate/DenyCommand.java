package dev.muster.cli.operate;

import picocli.CommandLine.Command;

/** {@code muster deny}. */
@Command(name = "deny", description = "Refuse a waiting call.")
public final class DenyCommand extends AnswerCommand {
  public DenyCommand() {
    super("deny");
  }
}
