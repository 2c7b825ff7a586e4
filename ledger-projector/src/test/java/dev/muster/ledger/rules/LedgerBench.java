package dev.muster.ledger.rules;

import dev.muster.kit.store.MemoryStore;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.Author;
import dev.muster.schemas.ledger.LedgerChange;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.RegisterTables;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.RowPage;
import dev.muster.schemas.ledger.TableSpec;
import dev.muster.schemas.ledger.WriteRows;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** One ledger in memory. JSON is written with single quotes. */
final class LedgerBench {
  final MemoryStore store = new MemoryStore();
  final LedgerReader reader = new LedgerReader(store, "l");
  final List<LedgerChange> published = new ArrayList<>();
  private final Ledgers ledgers = new Ledgers(store);
  private int ids;

  static String json(String text) {
    return text.replace('\'', '"');
  }

  static Author task(String id) {
    return new Author(id, 7L, 1, "scout", id + "#1");
  }

  void apply(String id, Author author, Object action) {
    published.addAll(
        ledgers.apply(new LedgerCommand(id, "l", author, action, null), Instant.EPOCH));
  }

  LedgerReceipt send(Author author, Object action) {
    String id = "c" + ++ids;
    apply(id, author, action);
    return reader.receipt(id).orElseThrow();
  }

  LedgerReceipt register(String table) {
    return send(
        task("lead"),
        new RegisterTables(List.of(PlainJson.fromText(json(table), TableSpec.class))));
  }

  LedgerReceipt write(String task, String table, String rows) {
    return send(task(task), new WriteRows(table, json(rows), List.of(task + "#0")));
  }

  RowPage page(RowFilter filter, long after, int limit) {
    return reader.rows(filter, after, limit).orElseThrow();
  }

  List<Row> rows(String table) {
    return page(new RowFilter(table, Map.of(), false, false), 0, 1_000).getRows();
  }

  List<String> values(String table) {
    return rows(table).stream().map(row -> row.getValues().replace('"', '\'')).toList();
  }
}
