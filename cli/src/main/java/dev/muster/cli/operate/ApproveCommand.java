package dev.muster.cli.operate;

import dev.muster.schemas.routes.Route;
import picocli.CommandLine.Command;

/** {@code muster approve}. */
@Command(name = "approve", description = "Let a waiting call run, with exactly its arguments.")
public final class ApproveCommand extends AnswerCommand {
  public ApproveCommand() {
    super(Route.APPROVE);
  }
}
