package dev.muster.cli.memory;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.TextTable;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.memory.Hit;
import dev.muster.schemas.memory.RecallRequest;
import dev.muster.schemas.memory.Recalled;
import dev.muster.schemas.memory.Scope;
import dev.muster.schemas.request.MemoryCheck;
import dev.muster.schemas.routes.Route;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "recall", description = "Search a user's active memories, as an agent does.")
final class RecallCommand extends UserCommand {
  @Parameters(paramLabel = "QUERY", arity = "0..1", description = "What to look for.")
  private @Nullable String query;

  @Option(names = "--queries", paramLabel = "FILE", description = "JSON Lines of query and user.")
  private @Nullable Path queries;

  @Option(names = "--top", paramLabel = "K", description = "How many to return (default: 10).")
  private int top = 10;

  @Option(names = "--tokens", paramLabel = "N", description = "The most tokens they may take.")
  private @Nullable Integer tokens;

  @Option(
      names = "--scope",
      converter = ScopeText.class,
      description = "A scope to search besides the user's own: " + ScopeText.FORMS + ".")
  private List<Scope> scopes = new ArrayList<>();

  @Option(names = "--legs", description = "both (the default), lexical or semantic.")
  private String legs = "both";

  @Override
  protected int run(Stack stack) throws IOException {
    if ((query == null) == (queries == null)) {
      throw CliException.badInput("Give either a query or --queries FILE.");
    }
    List<RecallRequest> requests =
        queries == null
            ? List.of(request(user(), Api.body().put("query", query)))
            : JsonLines.read(
                queries, (fields, line) -> request(takeUser(fields), fields.retain("query")));
    Set<String> notes = new HashSet<>();
    for (RecallRequest request : requests) {
      JsonNode reply = stack.api().send(Route.MEMORY_RECALL, PlainJson.toTree(request));
      Recalled recalled = PlainJson.fromReply(reply, Recalled.class);
      // A count that runs down is still the same note.
      if (!recalled.getNote().isEmpty() && notes.add(recalled.getNote().replaceAll("\\d+", ""))) {
        output.note("Incomplete: " + recalled.getNote());
      }
      output.json(reply);
      if (output.isTerminal() && queries == null) {
        show(recalled);
      } else {
        output.line(reply.toString());
      }
    }
    return Exit.OK;
  }

  private RecallRequest request(String user, ObjectNode fields) {
    fields.put("user", user).put("top", top).put("tokens", tokens).put("legs", legs);
    RecallRequest request = PlainJson.fromTree(fields, RecallRequest.class);
    request.setScopes(scopes);
    MemoryCheck.check(request);
    return request;
  }

  private void show(Recalled recalled) {
    var table = new TextTable("ID", "VERSION", "FLAG", "TEXT");
    for (Hit hit : recalled.getHits()) {
      String flag = hit.getEvidenceRetracted() ? "evidence retracted" : "";
      table.row(
          hit.getId(),
          String.valueOf(hit.getVersion()),
          hit.getConflict() ? "conflict" : flag,
          hit.getText());
    }
    output.table(table, "Nothing is recalled.");
    output.line("Trace: " + recalled.getTraceId());
  }
}
