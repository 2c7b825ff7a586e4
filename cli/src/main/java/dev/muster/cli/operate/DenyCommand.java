package dev.muster.cli.operate;

import dev.muster.schemas.routes.Route;
import picocli.CommandLine.Command;

/** {@code muster deny}. */
@Command(name = "deny", description = "Refuse a waiting call.")
public final class DenyCommand extends AnswerCommand {
  public DenyCommand() {
    super(Route.DENY);
  }
}
