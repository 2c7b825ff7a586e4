package dev.muster.cli.memory;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.TextTable;
import dev.muster.cli.output.Words;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.routes.Route;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The commands that list master records. */
final class Listings {
  private Listings() {}

  @Command(name = "list", description = "List a user's memories, in every state.")
  static final class All extends UserCommand {
    @Override
    protected int run(Stack stack) {
      output.list(
          stack.api().pages(path(Route.MEMORY_RECORDS), "memories"),
          new TextTable("ID", "VERSION", "STATE", "KIND", "SCOPE", "TEXT"),
          json -> {
            Memory memory = PlainJson.fromReply(json, Memory.class);
            return List.of(
                memory.getId(),
                String.valueOf(memory.getVersion()),
                Words.plain(memory.getState()),
                Words.plain(memory.getKind()),
                ScopeText.of(memory.getScope()),
                memory.getText());
          },
          "Nothing is kept for the user " + user() + ".");
      return Exit.OK;
    }
  }

  @Command(
      name = "review",
      description = "List the candidates and flagged memories; with no --user, everybody's.")
  static final class Review extends UserCommand {
    @Override
    protected int run(Stack stack) {
      output.list(
          stack.api().pages(Urls.with(Route.MEMORY_REVIEW.path(), "user", namedUser), "memories"),
          new TextTable("USER", "ID", "SCOPE", "SOURCES", "WHY", "TEXT"),
          json -> {
            Memory memory = PlainJson.fromReply(json, Memory.class);
            return List.of(
                memory.getUser(),
                memory.getId(),
                ScopeText.of(memory.getScope()),
                String.valueOf(memory.getSources()),
                why(memory),
                memory.getText());
          },
          "Nothing waits for review.");
      return Exit.OK;
    }

    static String why(Memory memory) {
      var flags = new StringJoiner("; ").setEmptyValue(memory.getReason());
      if (!memory.getConflictsWith().isEmpty()) {
        flags.add("may conflict with " + String.join(", ", memory.getConflictsWith()));
      }
      if (memory.getEvidenceRetracted()) {
        flags.add("its evidence was retracted");
      }
      if (memory.getDemoted()) {
        flags.add("often found wrong");
      }
      return flags.toString();
    }
  }

  @Command(name = "history", description = "Show a memory's versions and why each came about.")
  static final class History extends UserCommand {
    @Parameters(paramLabel = "ID", description = "The memory.")
    private String id;

    @Override
    protected int run(Stack stack) {
      List<JsonNode> newestFirst = new ArrayList<>();
      stack
          .api()
          .pages(Urls.with(path(Route.MEMORY_HISTORY), "id", id), "changes")
          .forEach(change -> newestFirst.add(change.get("memory")));
      output.list(
          newestFirst.reversed(),
          new TextTable("WHEN", "ID", "VERSION", "STATE", "BY", "EVIDENCE", "TEXT", "WHY"),
          json -> {
            Memory memory = PlainJson.fromReply(json, Memory.class);
            String task = memory.getTaskId().isEmpty() ? "" : " in " + memory.getTaskId();
            return List.of(
                memory.getChangedAt().truncatedTo(ChronoUnit.SECONDS).toString(),
                memory.getId(),
                String.valueOf(memory.getVersion()),
                Words.plain(memory.getState()),
                memory.getChangedBy() + task,
                String.join(" ", memory.getEvidence()),
                memory.getText(),
                memory.getReason());
          },
          "It has no history.");
      return Exit.OK;
    }
  }
}
