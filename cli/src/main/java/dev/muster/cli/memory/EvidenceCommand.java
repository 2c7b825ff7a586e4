package dev.muster.cli.memory;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Outline;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.routes.Route;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(name = "evidence", description = "Show a piece of evidence, and what rests on it.")
final class EvidenceCommand extends UserCommand {
  @Parameters(paramLabel = "ID", description = "The evidence.")
  private String id;

  @Override
  protected int run(Stack stack) {
    JsonNode evidence = stack.api().get(Urls.with(path(Route.MEMORY_EVIDENCE), "id", id));
    output.json(evidence);
    Outline.of(evidence).forEach(output::line);
    return Exit.OK;
  }
}
