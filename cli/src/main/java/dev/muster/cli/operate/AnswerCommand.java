package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.schemas.routes.Route;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Answers an approval. */
abstract class AnswerCommand extends OperatorCommand {
  private final Route route;

  @Parameters(paramLabel = "ID", description = "An id from 'muster approvals'.")
  private String approval;

  @Option(names = "--note", paramLabel = "TEXT", description = "Why; kept with the answer.")
  private @Nullable String note;

  AnswerCommand(Route route) {
    this.route = route;
  }

  @Override
  final JsonNode send(Api api) {
    return api.send(route, Api.body().put("note", note), approval);
  }
}
