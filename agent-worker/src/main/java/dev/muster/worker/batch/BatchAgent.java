package dev.muster.worker.batch;

import dev.muster.api.Outcome;
import dev.muster.api.TaskContext;
import dev.muster.runtime.ledger.TaskLedger;
import dev.muster.runtime.step.BuiltInAgent;
import dev.muster.runtime.step.JournalledContext;
import dev.muster.schemas.batch.BatchCursor;
import dev.muster.schemas.batch.BatchInput;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.LoadRows;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Reason;
import java.util.List;

/**
 * The agent {@code muster.batch}: it loads its rows into the ledger once, and then works from
 * there.
 */
public final class BatchAgent implements BuiltInAgent {
  private static final int PAGE_ROWS = 1_000;

  /** A character takes at most three bytes, and a page has to fit a command. */
  private static final int PAGE_CHARACTERS = 160_000;

  @Override
  public Outcome run(TaskContext task) {
    // Rows are no part of the public API, so they need the runtime's own view of the context.
    var context = (JournalledContext) task;
    BatchPlan plan;
    try {
      plan = BatchPlan.of(context.input());
      if (context.restored().isEmpty()) {
        load(context.ledger(), plan, plan.rows(context.artifacts()::get));
      }
    } catch (InvalidInputException e) {
      return new Outcome.Failed(
          Reason.REFUSED, ErrorClass.BAD_ARGUMENTS, String.valueOf(e.getMessage()));
    }
    BatchCursor cursor =
        context
            .restored()
            .map(saved -> PlainJson.fromReply(saved, BatchCursor.class))
            .orElseGet(() -> BatchCursor.newBuilder().build());
    return new Outcome.Reported(new Rounds(context, plan, cursor).run());
  }

  private static void load(TaskLedger ledger, BatchPlan plan, List<String> rows) {
    BatchInput input = plan.input();
    ledger.register(List.of(plan.table()));
    int from = 0;
    while (from < rows.size()) {
      int to = from;
      int characters = 0;
      while (to < rows.size() && to - from < PAGE_ROWS && characters < PAGE_CHARACTERS) {
        characters += rows.get(to++).length();
      }
      String page = "[" + String.join(",", rows.subList(from, to)) + "]";
      ledger.load(
          new LoadRows(input.getTable(), from + 1L, page, input.getReuse(), input.getOverwrite()));
      from = to;
    }
  }
}
