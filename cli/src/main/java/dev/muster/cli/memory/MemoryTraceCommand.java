package dev.muster.cli.memory;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.TextTable;
import dev.muster.cli.output.Tone;
import dev.muster.cli.output.Words;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.memory.RecallTrace;
import dev.muster.schemas.memory.TracedCandidate;
import dev.muster.schemas.routes.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "trace", description = "Show how a recall came to its answer.")
final class MemoryTraceCommand extends UserCommand {
  @Parameters(paramLabel = "ID", arity = "0..1", description = "The recall (default: the latest).")
  private @Nullable String id;

  @Option(names = "--task", paramLabel = "TASK", description = "Show every recall of this task.")
  private @Nullable String task;

  @Override
  protected int run(Stack stack) {
    if (id != null && task != null) {
      throw CliException.badInput("Give either a recall's id or --task, not both.");
    }
    List<JsonNode> traces = new ArrayList<>();
    if (task == null) {
      String one = Urls.with(path(Route.MEMORY_TRACES), "id", id, "limit", 1);
      stack.api().get(one).path("traces").forEach(traces::add);
    } else {
      if (namedUser == null) {
        namedUser =
            stack.api().get(Route.TASK.path(task)).findPath("request").path("user").textValue();
      }
      stack
          .api()
          .pages(Urls.with(path(Route.MEMORY_TRACES), "task", task), "traces")
          .forEach(traces::add);
    }
    if (traces.isEmpty()) {
      output.line("No recall is on record.");
    }
    for (JsonNode trace : traces.reversed()) {
      output.json(trace);
      show(PlainJson.fromReply(trace, RecallTrace.class));
    }
    return Exit.OK;
  }

  private void show(RecallTrace trace) {
    String asker = trace.getTaskId().isEmpty() ? "" : " by task " + trace.getTaskId();
    output.line(Tone.HEADING, "Recall " + trace.getId(), " at " + trace.getAt() + asker);
    output.line("Query:  " + trace.getQuery());
    output.line(
        "Scopes: "
            + trace.getScopes().stream().map(ScopeText::of).collect(Collectors.joining(", ")));
    output.line("Model:  " + (trace.getModel().isEmpty() ? "none" : trace.getModel()));
    if (!trace.getNote().isEmpty()) {
      output.line("Note:   " + trace.getNote());
    }
    var table = new TextTable("ID", "VERSION", "BY WORDS", "BY MEANING", "SCORE", "FATE");
    for (TracedCandidate candidate : trace.getCandidates()) {
      String use = trace.getAdopted().contains(candidate.getId()) ? ", used" : "";
      table.row(
          candidate.getId(),
          String.valueOf(candidate.getVersion()),
          Objects.toString(candidate.getLexicalRank(), ""),
          Objects.toString(candidate.getSemanticRank(), ""),
          String.format(Locale.ROOT, "%.3f", candidate.getScore()),
          Words.plain(candidate.getFate())
              + (trace.getCorrected().contains(candidate.getId()) ? ", found wrong" : use));
    }
    output.table(table, "Neither search found a candidate.");
  }
}
