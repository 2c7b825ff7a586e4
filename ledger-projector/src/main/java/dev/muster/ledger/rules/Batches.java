package dev.muster.ledger.rules;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.ledger.rules.LedgerKeys.BatchRef;
import dev.muster.ledger.rules.LedgerRefusal.Code;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.BatchItem;
import dev.muster.schemas.ledger.BatchTally;
import dev.muster.schemas.ledger.ChangeKind;
import dev.muster.schemas.ledger.Claim;
import dev.muster.schemas.ledger.ItemState;
import dev.muster.schemas.ledger.LoadRows;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.RowTry;
import dev.muster.schemas.ledger.SettleRow;
import dev.muster.schemas.ledger.TableState;
import dev.muster.schemas.rows.CellText;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Keeps each batch's list of work, and fills its rows from its agents' reports. */
final class Batches {
  private static final int SAMPLE_WINDOW = 50;
  private static final int ERROR_LENGTH = 500;
  private static final String NOT_RUN = "not run";
  private static final String PLAIN_OUTPUT = "output";

  private final LedgerStore store;
  private final LedgerEdit edit;

  Batches(LedgerStore store, LedgerEdit edit) {
    this.store = store;
    this.edit = edit;
  }

  void load(LoadRows load) {
    var batch = new BatchRef(edit.author().getTaskId(), edit.author().getAdmitted());
    TableState table = edit.table(load.getTable());
    BatchTally tally = store.tally(batch).orElseGet(() -> newTally(load));
    if (load.getFirst() != tally.getTotal() + 1 || !tally.getTable().equals(load.getTable())) {
      throw new LedgerRefusal(
          Code.INVALID,
          "The batch's next page is for '%s', from row %d."
              .formatted(tally.getTable(), tally.getTotal() + 1));
    }
    for (JsonNode input : Values.rows(load.getRows(), RowWrites.ROWS)) {
      input.fieldNames().forEachRemaining(name -> TableChecks.checkName("column", name));
      Row row = edit.row(table, TableChecks.keyOf(table.getSpec(), input));
      tally.setTotal(tally.getTotal() + 1);
      if (load.getReuse() && row.getComplete() && hasInput(row, input)) {
        tally.setReused(tally.getReused() + 1);
        continue;
      }
      BatchItem item =
          BatchItem.newBuilder()
              .setIndex(tally.getTotal())
              .setRow(row.getNumber())
              .setKey(row.getKey())
              .setInput(input.toString())
              .setError(NOT_RUN)
              .setLastTry(store.lastTry(row).orElse(null))
              .build();
      RowTry last = item.getLastTry();
      if (last != null && (row.getComplete() || !hasInput(row, input))) {
        // That try is over, or answered another question.
        last.setResume(false);
        edit.onCommit(() -> store.put(load.getTable(), row.getNumber(), last));
      }
      edit.change(
          table, row, ChangeKind.LOADED, Values.object(), changed -> reopen(changed, input));
      edit.onCommit(() -> store.put(batch, item, false));
    }
    edit.onCommit(() -> store.put(batch, tally));
  }

  void settle(SettleRow report) {
    var batch = new BatchRef(report.getBatchId(), report.getBatchAdmitted());
    BatchItem item =
        store
            .item(batch, report.getIndex())
            .orElseThrow(() -> new LedgerRefusal(Code.UNKNOWN_ROW, "The batch has no such row."));
    boolean sameTask = item.getTaskId().equals(edit.author().getTaskId());
    if (sameTask && report.getGeneration() <= item.getGeneration()) {
      return;
    }
    BatchTally tally = store.tally(batch).orElseThrow();
    if (item.getState() == ItemState.DONE && (!sameTask || report.getError() != null)) {
      // A late or stopped try takes nothing away from a finished row.
      if (sameTask) {
        remember(tally, item, report, false);
      }
      return;
    }
    boolean wasUnfinished = item.getState() != ItemState.DONE;
    count(tally, item, -1);
    fill(tally, item, report);
    count(tally, item, 1);
    item.setTries(item.getTries() + 1);
    item.setTaskId(edit.author().getTaskId());
    item.setGeneration(report.getGeneration());
    tally.setTries(tally.getTries() + 1);
    if (item.getState() == ItemState.DONE) {
      sample(tally, report.getToolCalls());
    } else if (item.getState() != ItemState.CONFLICTED) {
      tally.setFailedTries(tally.getFailedTries() + 1);
    }
    edit.onCommit(() -> store.put(batch, item, wasUnfinished));
    edit.onCommit(() -> store.put(batch, tally));
  }

  private void fill(BatchTally tally, BatchItem item, SettleRow report) {
    TableState table = edit.table(tally.getTable());
    Row row = edit.row(table, item.getRow());
    boolean sameInput = hasInput(row, PlainJson.parse(item.getInput()));
    if (!sameInput) {
      end(item, ItemState.FAILED, "another batch has changed this row's input", false);
    } else if (report.getSkipped()) {
      follow(item, row, report);
    } else {
      take(tally, item, row, report);
    }
    if (!report.getSkipped()) {
      boolean unfinished = sameInput && item.getState() != ItemState.DONE;
      remember(tally, item, report, unfinished && !report.getNoEffects());
    }
  }

  /** Another batch got to the row first. What it made of the row counts for this one too. */
  private void follow(BatchItem item, Row row, SettleRow report) {
    item.setLastTry(store.lastTry(row).orElse(null));
    if (row.getComplete()) {
      end(item, ItemState.DONE, null, false);
    } else {
      end(item, ItemState.FAILED, report.getError(), true);
    }
  }

  private void remember(BatchTally tally, BatchItem item, SettleRow report, boolean resume) {
    var last = new RowTry(edit.author().getTaskId(), report.getGeneration(), resume);
    item.setLastTry(last);
    edit.onCommit(() -> store.put(tally.getTable(), item.getRow(), last));
  }

  private void take(BatchTally tally, BatchItem item, Row before, SettleRow report) {
    TableState table = edit.table(tally.getTable());
    Row row = before;
    edit.cite(report.getEvidence());
    boolean uncertain = report.getUncertain();
    try {
      ObjectNode cells = RowWrites.cells(table.getSpec(), output(report), edit.author().getAgent());
      String error = report.getError() == null ? emptyFields(table, row, cells) : report.getError();
      row = write(table, row, cells, error, uncertain, tally.getOverwrite());
    } catch (LedgerRefusal unfit) {
      String error =
          Objects.requireNonNullElse(
              report.getError(), "the output does not fit the table: " + unfit.getMessage());
      row = write(table, row, Values.object(), error, uncertain, false);
    }
    if (row.getError() != null) {
      ItemState state = uncertain ? ItemState.UNCERTAIN : ItemState.FAILED;
      end(item, state, row.getError(), report.getRetryable() && !uncertain);
    } else if (row.getComplete()) {
      end(item, ItemState.DONE, null, false);
    } else {
      end(
          item,
          ItemState.CONFLICTED,
          "conflict in " + String.join(", ", row.getConflicts()),
          false);
    }
  }

  private Row write(
      TableState table,
      Row row,
      ObjectNode cells,
      @Nullable String error,
      boolean uncertain,
      boolean overwrite) {
    boolean failed = error != null;
    return edit.change(
        table,
        row,
        failed ? ChangeKind.FAILED : ChangeKind.WRITTEN,
        cells,
        changed -> {
          Cells.withdraw(changed, Claim::getProvisional);
          cells.forEachEntry(
              (column, value) -> {
                if (CellText.isEmpty(value)) {
                  return;
                }
                if (overwrite && !failed) {
                  Cells.overrule(changed, column, edit.claim(value, false));
                } else {
                  Cells.claim(changed, column, edit.claim(value, failed));
                }
              });
          changed.setError(error == null ? null : Values.shorten(error, ERROR_LENGTH));
          changed.setUncertainTask(failed && uncertain ? edit.author().getTaskId() : null);
        });
  }

  /** An older author's value does not count: this try was asked for the field. */
  private @Nullable String emptyFields(TableState table, Row row, ObjectNode cells) {
    List<String> empty =
        Cells.required(table.getSpec()).stream()
            .filter(column -> !table.getSpec().getKey().contains(column))
            .filter(column -> CellText.isEmpty(cells.path(column)))
            .filter(column -> !Cells.isClaimedBy(row, column, edit.author().getTaskId()))
            .toList();
    return empty.isEmpty()
        ? null
        : "the agent reported success, but left empty: " + String.join(", ", empty);
  }

  private static JsonNode output(SettleRow report) {
    if (report.getOutput() == null) {
      return Values.object();
    }
    JsonNode output = Values.parse(report.getOutput());
    return output.isObject() ? output : Values.object().set(PLAIN_OUTPUT, output);
  }

  private static void reopen(Row row, JsonNode input) {
    if (row.getInput() != null && !hasInput(row, input)) {
      // The earlier values answered another question, so they cannot conflict with the new ones.
      row.getCells().clear();
      row.setUncertainTask(null);
    }
    row.setInput(input.toString());
    row.setError(NOT_RUN);
  }

  private static boolean hasInput(Row row, JsonNode input) {
    return row.getInput() != null && Values.same(PlainJson.parse(row.getInput()), input);
  }

  private static void end(BatchItem item, ItemState state, @Nullable String error, boolean retry) {
    item.setState(state);
    item.setError(error);
    item.setRetryable(retry);
  }

  private static void count(BatchTally tally, BatchItem item, int sign) {
    if (item.getState() == ItemState.FAILED && item.getRetryable()) {
      tally.setRetryable(tally.getRetryable() + sign);
    }
    switch (item.getState()) {
      case DONE -> tally.setDone(tally.getDone() + sign);
      case FAILED, UNCERTAIN -> tally.setFailed(tally.getFailed() + sign);
      case CONFLICTED -> tally.setConflicted(tally.getConflicted() + sign);
      case PENDING, UNKNOWN -> {}
    }
  }

  private static void sample(BatchTally tally, int toolCalls) {
    if (toolCalls > 0) {
      var recent = new ArrayList<>(tally.getRecentToolCalls());
      recent.add(toolCalls);
      tally.setRecentToolCalls(
          recent.subList(Math.max(0, recent.size() - SAMPLE_WINDOW), recent.size()));
      tally.setMostToolCalls(Math.max(tally.getMostToolCalls(), toolCalls));
    }
  }

  private static BatchTally newTally(LoadRows load) {
    return BatchTally.newBuilder()
        .setTable(load.getTable())
        .setOverwrite(load.getOverwrite())
        .build();
  }
}
