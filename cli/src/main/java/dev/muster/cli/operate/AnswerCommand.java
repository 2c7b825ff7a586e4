package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Answers an approval. */
abstract class AnswerCommand extends OperatorCommand {
  private final String verb;

  @Parameters(paramLabel = "ID", description = "An id from 'muster approvals'.")
  private String approval;

  @Option(names = "--note", paramLabel = "TEXT", description = "Why; kept with the answer.")
  private @Nullable String note;

  AnswerCommand(String verb) {
    this.verb = verb;
  }

  @Override
  final JsonNode send(Api api) {
    return api.post(Api.path("approvals/%s/%s", approval, verb), Api.body().put("note", note));
  }
}
