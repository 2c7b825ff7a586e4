package dev.muster.ledger.rules;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import dev.muster.ledger.rules.LedgerKeys.BatchRef;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.BatchItem;
import dev.muster.schemas.ledger.BatchTally;
import dev.muster.schemas.ledger.ItemState;
import dev.muster.schemas.ledger.LedgerChange;
import dev.muster.schemas.ledger.LedgerState;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.RowTry;
import java.util.ArrayList;
import java.util.Optional;

/** One ledger's entries, with their indexes kept in step. */
final class LedgerStore {
  private static final byte[] LISTED = {};

  private final Store store;
  private final LedgerKeys keys;

  /** Which of a table's lists hold a row. */
  record Listing(boolean exists, boolean incomplete, boolean conflicted) {
    static Listing of(Row row) {
      boolean exists = row.getSequence() > 0;
      return new Listing(exists, exists && !row.getComplete(), !row.getConflicts().isEmpty());
    }
  }

  LedgerStore(Store store, String ledger) {
    this.store = store;
    this.keys = new LedgerKeys(ledger);
  }

  LedgerKeys keys() {
    return keys;
  }

  LedgerState state() {
    return store
        .get(keys.state(), LedgerState.class)
        .orElseGet(() -> new LedgerState(keys.ledger(), 0L, new ArrayList<>(), true));
  }

  Optional<Row> row(String table, long number) {
    return store.get(keys.rows(table).number(number), Row.class);
  }

  /** The number of the row with this key, or 0. */
  long numberOf(String table, JsonNode key) {
    return store.getNumber(keys.numberOf(table, key), 0);
  }

  Optional<BatchTally> tally(BatchRef batch) {
    return store.get(keys.tally(batch), BatchTally.class);
  }

  Optional<BatchItem> item(BatchRef batch, long index) {
    return store.get(keys.items(batch).number(index), BatchItem.class);
  }

  /** The task that last worked on the row for any batch. */
  Optional<RowTry> lastTry(Row row) {
    return store
        .get(keys.lastTry(row.getTable(), row.getNumber()), RowTry.class)
        .or(
            () ->
                row.getComplete() || row.getInput() == null
                    ? Optional.empty()
                    : unfinishedTryInHistory(row));
  }

  /** Release 0.1.0 kept a row's tries only as changes. One that never started is ignored. */
  private Optional<RowTry> unfinishedTryInHistory(Row row) {
    var reported = new ArrayList<LedgerChange>();
    Key history = keys.history(row.getTable(), row.getNumber());
    store.scanBack(
        history,
        history.end(),
        (entry, unused) -> {
          store
              .get(keys.changes().number(entry.lastNumber()), LedgerChange.class)
              .filter(change -> change.getAuthor().getAttempt() > 0)
              .filter(change -> change.getAuthor().getStep().isEmpty())
              .ifPresent(reported::add);
          return reported.isEmpty();
        });
    return reported.stream()
        .findFirst()
        .filter(change -> !change.getComplete())
        .map(change -> new RowTry(change.getAuthor().getTaskId(), 0, true));
  }

  void put(String table, long row, RowTry last) {
    store.put(keys.lastTry(table, row), last);
  }

  void put(LedgerState state) {
    store.put(keys.state(), state);
  }

  void put(Row row, Listing before) {
    String table = row.getTable();
    long number = row.getNumber();
    store.put(keys.rows(table).number(number), row);
    if (!before.exists() && !row.getKey().equals("{}")) {
      store.putNumber(keys.numberOf(table, PlainJson.parse(row.getKey())), number);
    }
    Listing now = Listing.of(row);
    relist(keys.incomplete(table).number(number), before.incomplete(), now.incomplete());
    relist(keys.conflicted(table).number(number), before.conflicted(), now.conflicted());
  }

  void delete(Row row) {
    String table = row.getTable();
    long number = row.getNumber();
    if (!row.getKey().equals("{}")) {
      store.delete(keys.numberOf(table, PlainJson.parse(row.getKey())));
    }
    store.delete(keys.rows(table).number(number));
    store.delete(keys.incomplete(table).number(number));
    store.delete(keys.conflicted(table).number(number));
    store.delete(keys.lastTry(table, number));
  }

  void put(LedgerChange change) {
    store.put(keys.changes().number(change.getSequence()), change);
    store.put(
        keys.history(change.getTable(), change.getRow()).number(change.getSequence()), LISTED);
  }

  void put(BatchRef batch, BatchTally tally) {
    store.put(keys.tally(batch), tally);
  }

  void put(BatchRef batch, BatchItem item, boolean wasUnfinished) {
    store.put(keys.items(batch).number(item.getIndex()), item);
    relist(
        keys.unfinished(batch).number(item.getIndex()),
        wasUnfinished,
        item.getState() != ItemState.DONE);
  }

  private void relist(Key entry, boolean was, boolean is) {
    if (is && !was) {
      store.put(entry, LISTED);
    } else if (was && !is) {
      store.delete(entry);
    }
  }
}
