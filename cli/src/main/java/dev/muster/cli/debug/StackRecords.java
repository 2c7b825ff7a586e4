package dev.muster.cli.debug;

import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.CliException;
import dev.muster.kernel.replay.Provenance;
import dev.muster.kernel.replay.Recording;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.Report;
import dev.muster.stack.Journals;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The reports and journals that a stack holds. */
record StackRecords(Stack stack) implements Provenance.Records {
  private static final int PAGE = 1000;

  @Override
  public Optional<Report> report(String taskId) {
    return stack
        .api()
        .find(Route.TASK.path(taskId))
        .filter(detail -> detail.hasNonNull("report"))
        .map(detail -> PlainJson.fromReply(detail.path("report"), Report.class));
  }

  @Override
  public Optional<Recording> journal(String taskId) {
    String path = Route.TASK_JOURNAL.path(taskId);
    if (stack.api().find(Urls.with(path, "limit", 1)).isEmpty()) {
      return Optional.empty();
    }
    List<JournalEntry> entries = new ArrayList<>();
    stack
        .api()
        .pages(Urls.with(path, "limit", PAGE), "entries")
        .forEach(entry -> entries.add(PlainJson.fromReply(entry, JournalEntry.class)));
    return Optional.of(Journals.recording(entries, stack.artifacts()::get));
  }

  Recording require(String taskId) {
    return journal(taskId)
        .orElseThrow(
            () ->
                CliException.badInput(
                    "There is no journal for "
                        + Spelling.quote(taskId)
                        + ". A task has one from when it first runs; 'muster why' says where it stands."));
  }
}
