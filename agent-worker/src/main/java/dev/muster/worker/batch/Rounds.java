package dev.muster.worker.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.api.BudgetExhaustedException;
import dev.muster.api.StepException;
import dev.muster.runtime.ledger.TaskLedger;
import dev.muster.runtime.step.JournalledContext;
import dev.muster.runtime.step.RowChildren;
import dev.muster.schemas.batch.BatchCursor;
import dev.muster.schemas.batch.Breaker;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.BatchItem;
import dev.muster.schemas.ledger.BatchTally;
import dev.muster.schemas.ledger.ItemPage;
import dev.muster.schemas.ledger.RowTry;
import dev.muster.schemas.task.Report;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Steers a batch: read unfinished rows, start them, wait, read again. All that it remembers is its
 * cursor, and it keeps a bounded number of rows ahead of those that have ended, so a wake-up costs
 * the same in a batch of any size.
 */
final class Rounds {
  private static final int SPAWN_ROWS = 200;
  private static final int SPAWN_BYTES = 300 * 1024;
  private static final int ROWS_AHEAD = 1_000;
  private static final int LOOKS_PER_ROUND = 20;

  private final JournalledContext context;
  private final BatchPlan plan;
  private final BatchCursor cursor;
  private final TaskLedger rows;
  private final RowChildren children;

  Rounds(JournalledContext context, BatchPlan plan, BatchCursor cursor) {
    this.context = context;
    this.plan = plan;
    this.cursor = cursor;
    this.rows = context.ledger();
    this.children = context.children();
  }

  Report run() {
    while (true) {
      long ended = awaitRows();
      ItemPage page = rows.unfinished(cursor.getAfter(), pageSize(ended));
      BatchTally tally = page.getTally();
      context.progress(BatchReports.progress(rows.name(), tally));
      steer(tally);
      boolean idle = ended >= cursor.getSpawned();
      if (mayStartRows()) {
        start(page, ended);
      } else if (idle && needsAnotherRound(tally)) {
        context.sleep(plan.pauseAfter(cursor.getRound()));
        beginRound(cursor.getRound() + 1, tally);
      } else if (idle) {
        Report report = BatchReports.report(rows, tally, cursor.getHalted());
        if (!context.resumed()) {
          return report;
        }
        carryOn(tally);
      }
      cursor.setAwaited(nextLook(ended, tally));
      context.checkpoint(PlainJson.toTree(cursor));
    }
  }

  private long awaitRows() {
    if (cursor.getSpawned() == 0) {
      return 0;
    }
    long ended = children.awaitEnded(cursor.getAwaited());
    // A row that a person resumed ends twice.
    cursor.setSpawned(Math.max(ended, cursor.getSpawned()));
    return ended < cursor.getAwaited() ? cursor.getSpawned() : ended;
  }

  private void steer(BatchTally tally) {
    if (plan.input().getAdaptiveBudget()) {
      // A limit that the samples no longer support must not starve the rows that are left.
      long limit =
          AdaptiveBudget.limit(tally)
              .orElse(cursor.getToolCallLimit() == 0 ? 0 : Integer.MAX_VALUE);
      if (limit != cursor.getToolCallLimit()) {
        children.limitToolCalls(limit);
        cursor.setToolCallLimit(limit);
      }
    }
    if (cursor.getHalted() != null) {
      return;
    }
    Breaker breaker = plan.input().getBreaker();
    long tries = tally.getTries() - cursor.getTriesBefore();
    long failed = tally.getFailedTries() - cursor.getFailedBefore();
    if (breaker != null && tries >= breaker.getMinRows() && failed > breaker.getRatio() * tries) {
      cursor.setHalted(
          "the breaker opened: %d of %d tries failed in round %d"
              .formatted(failed, tries, cursor.getRound()));
    } else if (context.wrapUp()) {
      cursor.setHalted("the batch was told to wrap up");
    }
  }

  private boolean mayStartRows() {
    return !cursor.getExhausted() && cursor.getHalted() == null;
  }

  private void start(ItemPage page, long ended) {
    if (room(ended) <= 0) {
      return;
    }
    List<RowChildren.Order> orders =
        page.getItems().stream().filter(this::isDue).map(this::order).toList();
    try {
      if (!orders.isEmpty()) {
        children.spawnRows(orders, plan.input().getConcurrency());
      }
    } catch (BudgetExhaustedException e) {
      cursor.setHalted("the budget ran out: " + e.getMessage());
      return;
    }
    cursor.setSpawned(cursor.getSpawned() + orders.size());
    cursor.setExhausted(page.getNext() == null);
    cursor.setAfter(
        page.getNext() == null ? page.getTally().getTotal() : Long.parseLong(page.getNext()));
  }

  /**
   * A row in conflict waits for a person. So does one whose outcome is unknown, but only the
   * scheduler knows whether that has been reconciled, so each first round asks it.
   */
  private boolean isDue(BatchItem row) {
    boolean first = cursor.getRound() == 1;
    return switch (row.getState()) {
      case PENDING -> true;
      case FAILED -> first || row.getRetryable();
      // Release 0.1.0 left such rows out, and a page that it journalled must give the same spawn.
      case UNCERTAIN -> first && row.getLastTry() != null;
      default -> false;
    };
  }

  private RowChildren.Order order(BatchItem row) {
    RowTry last = row.getLastTry();
    if (last == null && row.getTries() > 0) {
      // Release 0.1.0 recorded this try, and not whether it had an effect.
      last = new RowTry(row.getTaskId(), 0, true);
    }
    String key = Hashes.sha256(rows.name() + "\n" + plan.input().getTable() + "\n" + row.getRow());
    return new RowChildren.Order(plan.contract(row, rows.labelsOf(row)), key, last);
  }

  private boolean needsAnotherRound(BatchTally tally) {
    return cursor.getHalted() == null
        && cursor.getRound() < plan.input().getRounds()
        && tally.getRetryable() > 0;
  }

  /** A resume runs the unfinished rows again, unless a person has written to some of them. */
  private void carryOn(BatchTally tally) {
    List<String> messages = context.messages();
    if (messages.isEmpty()) {
      beginRound(1, tally);
      return;
    }
    cursor.setExhausted(true);
    cursor.setRound(plan.input().getRounds());
    cursor.setHalted(null);
    var unsent = new ArrayList<>(messages);
    BatchReports.visitUnfinished(
        rows,
        row -> {
          wake(row, unsent);
          return !unsent.isEmpty();
        });
    if (!unsent.isEmpty()) {
      cursor.setHalted(
          "the message %s does not start with the key of a row that this batch failed, and a colon"
              .formatted(Spelling.quote(unsent.getFirst())));
    }
  }

  private void wake(BatchItem row, List<String> unsent) {
    String address = BatchReports.keyOf(row) + ":";
    List<String> own = unsent.stream().filter(message -> message.startsWith(address)).toList();
    if (!own.isEmpty() && row.getTries() > 0) {
      String text =
          own.stream()
              .map(message -> message.substring(address.length()).strip())
              .collect(Collectors.joining("\n"));
      try {
        children.resumeRow(row.getTaskId(), row.getGeneration(), text);
        cursor.setSpawned(cursor.getSpawned() + 1);
      } catch (StepException refused) {
        cursor.setHalted(refused.getMessage());
      }
      unsent.removeAll(own);
    }
  }

  private void beginRound(int round, BatchTally tally) {
    cursor.setRound(round);
    cursor.setAfter(0);
    cursor.setExhausted(false);
    cursor.setHalted(null);
    cursor.setTriesBefore(tally.getTries());
    cursor.setFailedBefore(tally.getFailedTries());
  }

  /** How many rows must have ended before the next look; as many as have, if more can start now. */
  private long nextLook(long ended, BatchTally tally) {
    long usual = Math.clamp(tally.getTotal() / LOOKS_PER_ROUND, 1, SPAWN_ROWS);
    long stride = isWatchful() ? Math.min(usual, plan.input().getConcurrency()) : usual;
    if (mayStartRows() && room(ended) >= stride) {
      return ended;
    }
    return Math.min(ended + stride, cursor.getSpawned());
  }

  private int pageSize(long ended) {
    int fitting = SPAWN_BYTES / (plan.input().getEach().getBytes(UTF_8).length + 1_024);
    return mayStartRows() ? Math.clamp(Math.min(room(ended), fitting), 1, SPAWN_ROWS) : 1;
  }

  /**
   * A breaker cannot recall rows that have been started, so a batch with one stays close behind.
   */
  private long room(long ended) {
    long ahead =
        Math.max(
            2L * plan.input().getConcurrency(), plan.input().getBreaker() == null ? ROWS_AHEAD : 0);
    return ahead - (cursor.getSpawned() - ended);
  }

  private boolean isWatchful() {
    return plan.input().getBreaker() != null || plan.input().getAdaptiveBudget();
  }
}
