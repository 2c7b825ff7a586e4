package dev.muster.scheduler.admission.state;

import static java.util.Objects.requireNonNull;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.StoreView;
import dev.muster.scheduler.admission.state.Table.Kept;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** Typed reads of a store. What it keeps in memory is only ever a copy of the store. */
public final class State {
  private final StoreView store;
  private final Map<Table<?>, NavigableMap<Key, SpecificRecord>> whole = new HashMap<>();
  private final Map<Table<?>, NavigableSet<Key>> keys = new HashMap<>();
  private final RecentRows recent = new RecentRows(Runtime.getRuntime().maxMemory() / 4);

  private State(StoreView store) {
    this.store = store;
  }

  /** For readers beside the one writer: every read goes to the store. */
  public static State reading(StoreView store) {
    return new State(store);
  }

  /** For the store's one writer. */
  public static State owning(StoreView store) {
    State state = new State(store);
    for (Table<?> table : Tables.every()) {
      if (table.kept() == Kept.ALL) {
        state.load(table);
      } else if (table.kept() == Kept.KEYS) {
        state.loadKeys(table);
      }
    }
    return state;
  }

  public Draft draft() {
    return new Draft(this);
  }

  <V extends SpecificRecord> @Nullable V get(RowKey<V> key) {
    Map<Key, SpecificRecord> rows = whole.get(key.table());
    SpecificRecord kept = rows == null ? recent.get(key) : rows.get(key.raw());
    if (kept != null) {
      return key.table().cast(kept);
    }
    return isKnownAbsent(key) ? null : read(key);
  }

  <V extends SpecificRecord> List<Row<V>> scan(RowKey<V> from, RowKey<V> to, int limit) {
    Table<V> table = from.table();
    NavigableMap<Key, SpecificRecord> rows = whole.get(table);
    if (rows == null) {
      NavigableSet<Key> known = keys.get(table);
      return known == null
          ? read(from, to, limit)
          : read(table, known.subSet(from.raw(), to.raw()), limit);
    }
    List<Row<V>> found = new ArrayList<>();
    for (Map.Entry<Key, SpecificRecord> row : rows.subMap(from.raw(), to.raw()).entrySet()) {
      if (found.size() == limit) {
        break;
      }
      found.add(new Row<>(new RowKey<>(table, row.getKey()), table.cast(row.getValue())));
    }
    return found;
  }

  boolean isKnownAbsent(RowKey<?> key) {
    Map<Key, SpecificRecord> rows = whole.get(key.table());
    Set<Key> known = rows == null ? keys.get(key.table()) : rows.keySet();
    return known != null && !known.contains(key.raw());
  }

  void remember(RowKey<?> key, @Nullable SpecificRecord value, int sizeBytes) {
    Map<Key, SpecificRecord> rows = whole.get(key.table());
    Set<Key> known = keys.get(key.table());
    if (rows != null) {
      rows.compute(key.raw(), (same, before) -> value);
    } else if (known != null && value == null) {
      known.remove(key.raw());
    } else if (known != null) {
      known.add(key.raw());
    } else if (value == null) {
      recent.remove(key);
    } else if (key.table().kept() == Kept.RECENT) {
      recent.put(key, value, sizeBytes);
    }
  }

  void shelve(RowKey<?> key) {
    recent.remove(key);
  }

  /** Replaces a copy that a discarded draft may have changed. */
  void refresh(RowKey<?> key) {
    if (whole.containsKey(key.table())) {
      remember(key, read(key), 0);
    } else {
      recent.remove(key);
    }
  }

  @SuppressWarnings("unchecked")
  static <V extends SpecificRecord> Row<V> rowOf(
      Table<V> table, RowKey<?> key, SpecificRecord value) {
    return new Row<>((RowKey<V>) key, table.cast(value));
  }

  private <V extends SpecificRecord> void load(Table<V> table) {
    NavigableMap<Key, SpecificRecord> rows = new TreeMap<>();
    for (Row<V> row : read(table.all(), table.all().end(), Integer.MAX_VALUE)) {
      rows.put(row.key().raw(), row.value());
    }
    whole.put(table, rows);
  }

  private void loadKeys(Table<?> table) {
    NavigableSet<Key> known = new TreeSet<>();
    store.scan(table.all().raw(), table.all().end().raw(), (key, value) -> known.add(key));
    keys.put(table, known);
  }

  private <V extends SpecificRecord> List<Row<V>> read(Table<V> table, Set<Key> known, int limit) {
    List<Row<V>> rows = new ArrayList<>();
    for (var each = known.iterator(); each.hasNext() && rows.size() < limit; ) {
      var key = new RowKey<>(table, each.next());
      rows.add(new Row<>(key, requireNonNull(read(key))));
    }
    return rows;
  }

  private <V extends SpecificRecord> @Nullable V read(RowKey<V> key) {
    try {
      byte[] bytes = store.get(key.raw());
      return bytes == null ? null : key.table().decode(bytes);
    } catch (RuntimeException e) {
      throw new StoreFailure(e);
    }
  }

  private <V extends SpecificRecord> List<Row<V>> read(RowKey<V> from, RowKey<V> to, int limit) {
    Table<V> table = from.table();
    List<Row<V>> rows = new ArrayList<>();
    try {
      store.scan(
          from.raw(),
          to.raw(),
          (key, value) ->
              rows.add(new Row<>(new RowKey<>(table, key), table.decode(value)))
                  && rows.size() < limit);
    } catch (RuntimeException e) {
      throw new StoreFailure(e);
    }
    return rows;
  }
}
