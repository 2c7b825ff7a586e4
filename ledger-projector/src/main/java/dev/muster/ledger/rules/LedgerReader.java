package dev.muster.ledger.rules;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.kit.store.Key;
import dev.muster.kit.store.Receipts;
import dev.muster.kit.store.StoreView;
import dev.muster.ledger.rules.LedgerKeys.BatchRef;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.BatchItem;
import dev.muster.schemas.ledger.BatchTally;
import dev.muster.schemas.ledger.ChangePage;
import dev.muster.schemas.ledger.ItemPage;
import dev.muster.schemas.ledger.LedgerChange;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.LedgerState;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.RowPage;
import dev.muster.schemas.ledger.TableState;
import dev.muster.schemas.rows.CellText;
import dev.muster.schemas.wire.AvroBinary;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** Answers queries about one ledger. Each page takes bounded work, however large the ledger is. */
public final class LedgerReader {
  private static final int EXAMINED = 10_000;
  private static final int PAGE_BYTES = 2 * 1024 * 1024;

  /** A page of items becomes one spawn, which has to fit a command. */
  private static final int ITEM_PAGE_BYTES = 256 * 1024;

  private final StoreView view;
  private final LedgerKeys keys;

  private record Page<T>(List<T> values, @Nullable String next) {}

  public LedgerReader(StoreView view, String ledger) {
    this.view = view;
    this.keys = new LedgerKeys(ledger);
  }

  /** The ledgers of one partition, by name. */
  public static List<LedgerState> ledgers(StoreView view, @Nullable String after, int limit) {
    Key last = after == null ? null : new LedgerKeys(after).state();
    return view.list(LedgerKeys.states(), last, limit, LedgerState.class);
  }

  public Optional<LedgerState> state() {
    return view.get(keys.state(), LedgerState.class);
  }

  public Optional<LedgerReceipt> receipt(String id) {
    return Receipts.find(view, keys.ledger(), id, LedgerReceipt.class);
  }

  public Optional<RowPage> rows(RowFilter filter, long after, int limit) {
    return state().map(state -> rows(table(state, filter.table()), filter, after, limit));
  }

  public Optional<ChangePage> changes(long after, int limit) {
    return state().map(state -> changes(keys.changes(), after, limit));
  }

  public Optional<ChangePage> history(@Nullable String table, long row, long after, int limit) {
    return state()
        .map(
            state ->
                changes(keys.history(table(state, table).getSpec().getName(), row), after, limit));
  }

  /** A batch's rows that are not done, in the order of its input. */
  public Optional<ItemPage> unfinished(String taskId, long admitted, long after, int limit) {
    var batch = new BatchRef(taskId, admitted);
    return view.get(keys.tally(batch), BatchTally.class)
        .map(
            tally -> {
              Page<BatchItem> page =
                  page(
                      keys.unfinished(batch),
                      after,
                      limit,
                      ITEM_PAGE_BYTES,
                      index -> view.get(keys.items(batch).number(index), BatchItem.class));
              return new ItemPage(tally, page.values(), page.next());
            });
  }

  private RowPage rows(TableState table, RowFilter filter, long after, int limit) {
    String name = table.getSpec().getName();
    for (String column : filter.where().keySet()) {
      if (!table.getColumns().contains(column)) {
        throw new InvalidInputException(Spelling.unknown("column", column, table.getColumns()));
      }
    }
    LongFunction<Optional<Row>> wanted =
        number ->
            view.get(keys.rows(name).number(number), Row.class).filter(row -> matches(row, filter));
    List<String> keyColumns = table.getSpec().getKey();
    if (!keyColumns.isEmpty() && filter.where().keySet().containsAll(keyColumns)) {
      ObjectNode key = Values.object();
      keyColumns.forEach(column -> key.put(column, filter.where().get(column)));
      long number = view.getNumber(keys.numberOf(name, key), 0);
      return new RowPage(number > after ? wanted.apply(number).stream().toList() : List.of(), null);
    }
    Key list = filter.incomplete() ? keys.incomplete(name) : keys.rows(name);
    Page<Row> page =
        page(filter.conflicted() ? keys.conflicted(name) : list, after, limit, PAGE_BYTES, wanted);
    return new RowPage(page.values(), page.next());
  }

  private ChangePage changes(Key list, long after, int limit) {
    Page<LedgerChange> page =
        page(
            list,
            after,
            limit,
            PAGE_BYTES,
            sequence -> view.get(keys.changes().number(sequence), LedgerChange.class));
    return new ChangePage(page.values(), page.next());
  }

  /** Goes through the numbers under {@code list}, and keeps what {@code load} finds for them. */
  private <T extends SpecificRecord> Page<T> page(
      Key list, long after, int limit, int maxBytes, LongFunction<Optional<T>> load) {
    var collector =
        new StoreView.Visitor() {
          final List<T> values = new ArrayList<>();
          long last = after;
          long bytes;
          int examined;
          boolean more;

          @Override
          public boolean visit(Key entry, byte[] unused) {
            more = values.size() == limit || bytes >= maxBytes || examined++ == EXAMINED;
            if (!more) {
              last = entry.lastNumber();
              load.apply(last).ifPresent(this::keep);
            }
            return !more;
          }

          private void keep(T value) {
            values.add(value);
            bytes += AvroBinary.sizeOf(value);
          }
        };
    view.scan(list.number(after).end(), list.end(), collector);
    return new Page<>(collector.values, collector.more ? Long.toString(collector.last) : null);
  }

  private static boolean matches(Row row, RowFilter filter) {
    if ((filter.incomplete() && row.getComplete())
        || (filter.conflicted() && row.getConflicts().isEmpty())) {
      return false;
    }
    JsonNode values = PlainJson.parse(row.getValues());
    return filter.where().entrySet().stream()
        .allMatch(wanted -> shows(values.path(wanted.getKey()), wanted.getValue()));
  }

  private static boolean shows(JsonNode value, String text) {
    return CellText.of(value).equals(text) || (value.isNumber() && value.asText().equals(text));
  }

  private static TableState table(LedgerState state, @Nullable String name) {
    List<String> names =
        state.getTables().stream().map(table -> table.getSpec().getName()).toList();
    if (name == null && names.size() > 1) {
      throw new InvalidInputException("name one of the tables: " + String.join(", ", names));
    }
    if (name != null && !names.contains(name)) {
      throw new InvalidInputException(Spelling.unknown("table", name, names));
    }
    return state.getTables().get(name == null ? 0 : names.indexOf(name));
  }
}
