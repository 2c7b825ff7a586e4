package dev.muster.cli.search;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.Tone;
import dev.muster.cli.output.Words;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.routes.Route;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code muster failures}. */
@Command(name = "failures", description = "Group the tasks that failed or are partial by cause.")
public final class FailuresCommand extends StackCommand {
  private static final int EXAMPLE_WIDTH = 200;

  @Mixin private TaskFilters filters;

  @Option(names = "--limit", paramLabel = "N", description = "The most causes (default 20).")
  private int limit = 20;

  @Override
  protected int run(Stack stack) {
    JsonNode found =
        stack.api().get(Urls.with(filters.addTo(Route.SEARCH_FAILURES.path()), "limit", limit));
    long causes = found.path("causes").asLong();
    output.line(
        causes == 0
            ? "No failure matches."
            : "%s, with %s."
                .formatted(
                    Words.count(found.path("tasks").asLong(), "task"),
                    Words.count(causes, "cause")));
    for (JsonNode group : found.path("groups")) {
      output.json(group);
      JsonNode example = group.path("example");
      output.line("");
      output.line(
          Tone.BAD,
          Words.count(group.path("tasks").asLong(), "task"),
          "  %s: %s"
              .formatted(
                  Words.plain(example.path("reason").asText()), group.path("pattern").asText()));
      output.line(
          "  Such as %s: %s"
              .formatted(
                  example.path("task_id").asText(),
                  SafeText.line(example.path("problem").asText(), EXAMPLE_WIDTH)));
      output.line("  To list or resume them, add --cause " + group.path("cause").asText());
    }
    if (causes > limit) {
      output.note("Those are the %d largest; raise --limit for more.".formatted(limit));
    }
    return Exit.OK;
  }
}
