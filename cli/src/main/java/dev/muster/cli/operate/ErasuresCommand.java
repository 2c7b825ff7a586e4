package dev.muster.cli.operate;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.TextTable;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.routes.Route;
import java.util.List;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code muster erasures}. */
@Command(name = "erasures", description = "List the erasures so far. They name no user.")
public final class ErasuresCommand extends StackCommand {
  @Option(names = "--user", paramLabel = "USER", description = "Only those of this user.")
  private @Nullable String user;

  @Override
  protected int run(Stack stack) {
    String hash = user == null ? null : Hashes.sha256(user);
    List<JsonNode> records =
        StreamSupport.stream(
                stack.api().pages(Route.ERASURES.path(), "erasures").spliterator(), false)
            .filter(each -> hash == null || hash.equals(each.at("/erasure/user_hash").asText()))
            .toList();
    output.list(
        records,
        new TextTable("ID", "ASKED", "BY", "FINISHED", "REMOVED"),
        record ->
            List.of(
                record.at("/erasure/id").asText(),
                record.at("/erasure/asked_at").asText(),
                record.at("/erasure/principal").asText(""),
                record.hasNonNull("finished_at")
                    ? record.get("finished_at").asText()
                    : "waiting for: " + record.path("waiting_for").asText(""),
                removed(record)),
        "No erasures.");
    return Exit.OK;
  }

  static String removed(JsonNode record) {
    JsonNode counts = record.path("removed");
    return "tasks: %,d, journals: %,d, ledger rows: %,d, memories: %,d"
        .formatted(
            counts.path("scheduler").asLong(),
            counts.path("journal").asLong(),
            counts.path("ledger").asLong(),
            counts.path("memory").asLong());
  }
}
