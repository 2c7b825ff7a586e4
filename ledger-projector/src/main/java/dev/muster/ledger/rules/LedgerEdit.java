package dev.muster.ledger.rules;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.kit.store.Key;
import dev.muster.ledger.rules.LedgerRefusal.Code;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.Author;
import dev.muster.schemas.ledger.ChangeKind;
import dev.muster.schemas.ledger.Claim;
import dev.muster.schemas.ledger.LedgerChange;
import dev.muster.schemas.ledger.LedgerState;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.TableSpec;
import dev.muster.schemas.ledger.TableState;
import dev.muster.schemas.wire.AvroBinary;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The changes of one command. Nothing reaches the store until all of them have been accepted. */
final class LedgerEdit {
  static final int ROW_BYTES = 256 * 1024;
  private static final int LEDGER_BYTES = 512 * 1024;
  private static final int TABLES = 64;
  private static final int EVIDENCE_IDS = 32;
  private static final int CHANGED_BYTES = 32 * 1024 * 1024;

  private final LedgerStore store;
  private final LedgerState ledger;
  private final Author author;
  private final Instant time;
  private final Map<Place, Staged> staged = new LinkedHashMap<>();
  private final Map<Key, Long> newKeys = new HashMap<>();
  private final List<LedgerChange> changes = new ArrayList<>();
  private final List<Runnable> deferred = new ArrayList<>();
  private List<String> evidence = List.of();
  private long changedBytes;

  private record Place(String table, long number) {}

  /** A changed row, and where the store's indexes list it now. */
  private record Staged(Row row, LedgerStore.Listing stored) {}

  LedgerEdit(LedgerStore store, Author author, Instant time) {
    this.store = store;
    this.ledger = store.state();
    this.author = author;
    this.time = time;
  }

  Author author() {
    return author;
  }

  long sequence() {
    return ledger.getSequence();
  }

  void cite(List<String> ids) {
    evidence = ids.stream().distinct().limit(EVIDENCE_IDS).toList();
  }

  /** The author's claim, for the change that is being made. */
  Claim claim(JsonNode value, boolean provisional) {
    return new Claim(value.toString(), author, evidence, sequence() + 1, provisional);
  }

  void register(TableSpec spec) {
    TableChecks.check(spec);
    for (TableState existing : ledger.getTables()) {
      if (existing.getSpec().equals(spec)) {
        return;
      }
      if (existing.getSpec().getName().equals(spec.getName())) {
        throw new LedgerRefusal(
            Code.OTHER_SHAPE,
            "The ledger '%s' already has a table '%s' of another shape, and a shape never changes."
                    .formatted(ledger.getName(), spec.getName())
                + " Use another ledger or table. It has: "
                + PlainJson.toText(existing.getSpec()));
      }
    }
    if (ledger.getTables().size() == TABLES) {
      throw new LedgerRefusal(Code.TOO_LARGE, "A ledger has at most %d tables.".formatted(TABLES));
    }
    ledger.getTables().add(new TableState(spec, TableChecks.names(spec), 0L, 0L, 0L, 0L));
    changes.add(
        next(ChangeKind.REGISTERED, spec.getName()).setWritten(PlainJson.toText(spec)).build());
  }

  TableState table(String name) {
    List<String> names = ledger.getTables().stream().map(one -> one.getSpec().getName()).toList();
    if (!names.contains(name)) {
      throw new LedgerRefusal(Code.UNKNOWN_TABLE, Spelling.unknown("table", name, names));
    }
    return ledger.getTables().get(names.indexOf(name));
  }

  Row row(TableState table, long number) {
    String name = table.getSpec().getName();
    Staged changed = staged.get(new Place(name, number));
    if (changed != null) {
      return changed.row();
    }
    return store
        .row(name, number)
        .orElseThrow(
            () ->
                new LedgerRefusal(Code.UNKNOWN_ROW, "'%s' has no row %d.".formatted(name, number)));
  }

  /** The row with this key; else a new one, which exists once it has been changed. */
  Row row(TableState table, ObjectNode key) {
    String name = table.getSpec().getName();
    if (!key.isEmpty()) {
      long number =
          newKeys.getOrDefault(store.keys().numberOf(name, key), store.numberOf(name, key));
      if (number > 0) {
        return row(table, number);
      }
    }
    return new Row(
        name,
        table.getRows() + table.getErased() + 1,
        key.toString(),
        "{}",
        false,
        List.of(),
        List.of(),
        null,
        null,
        new ArrayList<>(),
        0L,
        null);
  }

  /** Changes a copy of a row and returns it. A refusal leaves this edit as it was. */
  Row change(TableState table, Row before, ChangeKind kind, JsonNode written, Consumer<Row> how) {
    Row row = editable(before);
    how.accept(row);
    Cells.derive(row, table.getSpec());
    int size = AvroBinary.sizeOf(row);
    if (size + written.toString().length() > ROW_BYTES || changedBytes + size > CHANGED_BYTES) {
      throw new LedgerRefusal(
          Code.TOO_LARGE,
          "The row %s is too large: with its history of claims it must fit %d KiB, and one write %d MiB."
                  .formatted(row.getKey(), ROW_BYTES >> 10, CHANGED_BYTES >> 20)
              + " Store large values as artifacts.");
    }
    noteColumns(table, row);
    changedBytes += size;
    count(table, before, -1);
    LedgerChange.Builder change = next(kind, row.getTable());
    row.setSequence(sequence());
    count(table, row, 1);
    if (before.getSequence() == 0 && !table.getSpec().getKey().isEmpty()) {
      newKeys.put(
          store.keys().numberOf(row.getTable(), PlainJson.parse(row.getKey())), row.getNumber());
    }
    staged.merge(
        new Place(row.getTable(), row.getNumber()),
        new Staged(row, LedgerStore.Listing.of(before)),
        (first, latest) -> new Staged(row, first.stored()));
    changes.add(
        showing(row, change).setBefore(before.getValues()).setWritten(written.toString()).build());
    return row;
  }

  /** Removes a row. Its change, like that of {@link #erasePart}, does not say what was there. */
  void erase(TableState table, Row row) {
    count(table, row, -1);
    table.setErased(table.getErased() + 1);
    changes.add(next(ChangeKind.ERASED, row.getTable()).setRow(row.getNumber()).build());
    onCommit(() -> store.delete(row));
  }

  /** Takes something out of a row, which no limit may refuse. */
  void erasePart(TableState table, Row before, Consumer<Row> how) {
    Row row = editable(before);
    how.accept(row);
    Cells.derive(row, table.getSpec());
    count(table, before, -1);
    changes.add(showing(row, next(ChangeKind.ERASED, row.getTable())).build());
    row.setSequence(sequence());
    count(table, row, 1);
    onCommit(() -> store.put(row, LedgerStore.Listing.of(before)));
  }

  /** Holds back another write to the store until the commit. */
  void onCommit(Runnable write) {
    deferred.add(write);
  }

  /** The last check, which may still refuse the command. */
  void checkSize() {
    if (!changes.isEmpty() && AvroBinary.sizeOf(ledger) > LEDGER_BYTES) {
      throw new LedgerRefusal(
          Code.TOO_LARGE,
          "The shapes of a ledger's tables must fit %d KiB.".formatted(LEDGER_BYTES >> 10));
    }
  }

  List<LedgerChange> commit() {
    staged.values().forEach(one -> store.put(one.row(), one.stored()));
    changes.forEach(store::put);
    deferred.forEach(Runnable::run);
    if (!changes.isEmpty()) {
      store.put(ledger);
    }
    return changes;
  }

  private LedgerChange.Builder next(ChangeKind kind, String table) {
    ledger.setSequence(sequence() + 1);
    return LedgerChange.newBuilder()
        .setLedger(ledger.getName())
        .setSequence(sequence())
        .setKind(kind)
        .setTable(table)
        .setAuthor(author)
        .setEvidence(evidence)
        .setAt(time);
  }

  private static Row editable(Row stored) {
    Row row = Row.newBuilder(stored).build();
    // Avro's own lists do not support removeIf.
    row.setCells(new ArrayList<>(row.getCells()));
    row.getCells().forEach(cell -> cell.setClaims(new ArrayList<>(cell.getClaims())));
    return row;
  }

  private static LedgerChange.Builder showing(Row row, LedgerChange.Builder change) {
    return change
        .setRow(row.getNumber())
        .setKey(row.getKey())
        .setAfter(row.getValues())
        .setComplete(row.getComplete())
        .setConflicts(row.getConflicts())
        .setError(row.getError());
  }

  private static void noteColumns(TableState table, Row row) {
    if (table.getSpec().getOtherColumns()) {
      var columns = new LinkedHashSet<>(table.getColumns());
      PlainJson.parse(row.getValues()).fieldNames().forEachRemaining(columns::add);
      if (columns.size() > TableChecks.COLUMNS) {
        throw TableChecks.tooWide(table.getSpec());
      }
      table.setColumns(List.copyOf(columns));
    }
  }

  private static void count(TableState table, Row row, int sign) {
    LedgerStore.Listing listing = LedgerStore.Listing.of(row);
    table.setRows(table.getRows() + (listing.exists() ? sign : 0));
    table.setIncomplete(table.getIncomplete() + (listing.incomplete() ? sign : 0));
    table.setConflicted(table.getConflicted() + (listing.conflicted() ? sign : 0));
  }
}
