package dev.muster.worker.batch;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.runtime.ledger.TaskLedger;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.BatchItem;
import dev.muster.schemas.ledger.BatchTally;
import dev.muster.schemas.ledger.ItemPage;
import dev.muster.schemas.ledger.ItemState;
import dev.muster.schemas.rows.CellText;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.GapKind;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.wire.AvroBinary;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Says what the ledger shows a batch to have done. */
final class BatchReports {
  private static final int PAGE_ROWS = 1_000;
  private static final int GAP_BYTES = 400 * 1024;

  private BatchReports() {}

  /** What becomes the report if the batch is stopped. Rows that end meanwhile are in the ledger. */
  static Progress progress(String ledger, BatchTally tally) {
    Progress.Builder progress =
        Progress.newBuilder()
            .setSummary(summary(tally))
            .setDone(finished(tally) + tally.getFailed() + tally.getConflicted())
            .setTotal(tally.getTotal());
    if (finished(tally) > 0) {
      progress.setOutput(output(ledger, tally).toString());
    }
    return progress
        .setGaps(
            unfinished(tally) == 0
                ? List.of()
                : List.of(unnamed("up to " + unfinished(tally) + " rows", ledger)))
        .build();
  }

  static Report report(TaskLedger ledger, BatchTally tally, @Nullable String halted) {
    boolean whole = unfinished(tally) == 0;
    boolean usable = finished(tally) + tally.getConflicted() > 0;
    Report.Builder report =
        Report.newBuilder()
            .setStatus(whole ? Status.SUCCEEDED : usable ? Status.PARTIAL : Status.FAILED)
            .setSummary(
                summary(tally)
                    + (whole || halted == null ? "" : " It ended early, as " + halted + "."))
            .setOutput(output(ledger.name(), tally).toString());
    if (!whole) {
      var uncertain = new ArrayList<String>();
      report.setGaps(gaps(ledger, unfinished(tally), uncertain));
      report.setNext(next(ledger.name(), tally.getConflicted(), uncertain));
    }
    return report.build();
  }

  /** What a person can do, given the tasks of those rows whose outcome is unknown. */
  static String next(String ledger, long conflicted, List<String> uncertain) {
    if (!uncertain.isEmpty()) {
      return "Reconcile each row whose outcome is unknown, then resume this batch."
          + " Begin with: muster why "
          + uncertain.getFirst();
    }
    return conflicted > 0
        ? "See the conflicts with: muster ledger conflicts " + ledger
        : "Run only these rows again with 'ledger: %s' and 'reuse: true'.".formatted(ledger);
  }

  /** Shows the visitor each row that is not done, for as long as it answers true. */
  static void visitUnfinished(TaskLedger rows, Predicate<BatchItem> visitor) {
    for (String after = "0"; after != null; ) {
      ItemPage page = rows.unfinished(Long.parseLong(after), PAGE_ROWS);
      after = page.getItems().stream().allMatch(visitor) ? page.getNext() : null;
    }
  }

  static String keyOf(BatchItem row) {
    return CellText.ofKey(PlainJson.parse(row.getKey()));
  }

  private static List<Gap> gaps(TaskLedger ledger, long count, List<String> uncertain) {
    var gaps = new ArrayList<Gap>();
    var bytes = new AtomicLong();
    visitUnfinished(
        ledger,
        row -> {
          var gap = new Gap(keyOf(row), Objects.requireNonNullElse(row.getError(), ""));
          if (row.getState() == ItemState.UNCERTAIN) {
            gap.setKind(GapKind.OUTCOME_UNKNOWN);
            uncertain.add(row.getTaskId());
          }
          return bytes.addAndGet(AvroBinary.sizeOf(gap)) <= GAP_BYTES && gaps.add(gap);
        });
    if (gaps.size() < count) {
      gaps.add(unnamed((count - gaps.size()) + " more rows", ledger.name()));
    }
    return gaps;
  }

  private static Gap unnamed(String what, String ledger) {
    return new Gap(
        what, "not finished; list them with: muster ledger rows %s --incomplete".formatted(ledger));
  }

  private static String summary(BatchTally tally) {
    return "%d of %d rows finished%s."
        .formatted(
            finished(tally),
            tally.getTotal(),
            tally.getReused() == 0 ? "" : ", " + tally.getReused() + " of them reused");
  }

  private static ObjectNode output(String ledger, BatchTally tally) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("done", tally.getDone())
        .put("reused", tally.getReused())
        .put("failed", unfinished(tally))
        .put("ledger", ledger)
        .put("table", tally.getTable());
  }

  private static long finished(BatchTally tally) {
    return tally.getDone() + tally.getReused();
  }

  private static long unfinished(BatchTally tally) {
    return tally.getTotal() - finished(tally);
  }
}
