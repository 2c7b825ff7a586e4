package dev.muster.scheduler.admission.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.kit.store.Store;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/**
 * The state as one command sees it, with that command's changes on top. A key always gives the same
 * object within a draft; whoever changes that object must {@link #put} it.
 */
public final class Draft {
  /** Well under the size of a changelog record, which would otherwise fail on every restart. */
  private static final int LARGEST_VALUE_BYTES = 900 * 1024;

  private static final int LONGEST_KEY_BYTES = 8 * 1024;

  private final State state;
  private final Map<RowKey<?>, SpecificRecord> seen = new HashMap<>();
  private final NavigableMap<RowKey<?>, Optional<SpecificRecord>> changes = new TreeMap<>();
  private final List<Runnable> writes = new ArrayList<>();
  private final List<RowKey<?>> shelved = new ArrayList<>();

  Draft(State state) {
    this.state = state;
  }

  public <V extends SpecificRecord> @Nullable V get(RowKey<V> key) {
    SpecificRecord known = seen.get(key);
    if (known != null) {
      return key.table().cast(known);
    }
    V value = changes.containsKey(key) ? null : state.get(key);
    if (value != null) {
      seen.put(key, value);
    }
    return value;
  }

  /** A value that an index or another value refers to. */
  public <V extends SpecificRecord> V require(RowKey<V> key) {
    V value = get(key);
    if (value == null) {
      throw new IllegalStateException(
          "the state lacks " + new String(key.raw().bytes(), UTF_8).replaceAll("\\p{C}+", " "));
    }
    return value;
  }

  public <V extends SpecificRecord> void put(RowKey<V> key, V value) {
    seen.put(key, value);
    changes.put(key, Optional.of(value));
  }

  public void delete(RowKey<?> key) {
    seen.remove(key);
    if (state.isKnownAbsent(key)) {
      changes.remove(key);
    } else {
      changes.put(key, Optional.empty());
    }
  }

  /** Says that a row will hardly be read again, so that only the store need keep it. */
  public void shelve(RowKey<?> key) {
    shelved.add(key);
  }

  public <V extends SpecificRecord> @Nullable Row<V> first(RowKey<V> prefix) {
    List<Row<V>> rows = scan(prefix, prefix.end(), 1);
    return rows.isEmpty() ? null : rows.getFirst();
  }

  public <V extends SpecificRecord> List<V> values(RowKey<V> prefix, int limit) {
    List<V> values = new ArrayList<>();
    for (Row<V> row : scan(prefix, prefix.end(), limit)) {
      values.add(row.value());
    }
    return values;
  }

  /** Every value under a prefix that limits or the configuration keep small. */
  public <V extends SpecificRecord> List<V> values(RowKey<V> prefix) {
    return values(prefix, Integer.MAX_VALUE / 2);
  }

  /** The first rows from {@code from} up to, but not including, {@code to}. */
  public <V extends SpecificRecord> List<Row<V>> scan(RowKey<V> from, RowKey<V> to, int limit) {
    if (from.compareTo(to) >= 0) {
      return List.of();
    }
    RowKey<?> next = changes.ceilingKey(from);
    Map<RowKey<?>, Optional<SpecificRecord>> changed =
        next == null || next.compareTo(to) >= 0 ? Map.of() : changes.subMap(from, to);
    List<Row<V>> rows = new ArrayList<>();
    for (Row<V> row : state.scan(from, to, limit + changed.size())) {
      if (!changed.containsKey(row.key())) {
        SpecificRecord value = seen.computeIfAbsent(row.key(), key -> row.value());
        rows.add(State.rowOf(from.table(), row.key(), value));
      }
    }
    changed.forEach(
        (key, value) -> value.ifPresent(v -> rows.add(State.rowOf(from.table(), key, v))));
    rows.sort(Comparator.comparing(Row::key));
    return rows.size() > limit ? rows.subList(0, limit) : rows;
  }

  /** Encodes the changes and checks their sizes. This can fail; nothing is written yet. */
  public void seal(Store store) {
    changes.forEach((key, value) -> writes.add(writeOf(store, key, value.orElse(null))));
  }

  /** Fails if {@link #seal} would. */
  public void checkSizes() {
    changes.forEach((key, value) -> value.ifPresent(present -> encode(key, present)));
  }

  /** Writes what was sealed. It makes no choices, so a failure here must stop the scheduler. */
  public void apply() {
    writes.forEach(Runnable::run);
    shelved.forEach(state::shelve);
  }

  public void discard() {
    seen.keySet().forEach(state::refresh);
    changes.keySet().forEach(state::refresh);
  }

  private Runnable writeOf(Store store, RowKey<?> key, @Nullable SpecificRecord value) {
    if (value == null) {
      return () -> {
        store.delete(key.raw());
        state.remember(key, null, 0);
      };
    }
    byte[] bytes = encode(key, value);
    return () -> {
      store.put(key.raw(), bytes);
      state.remember(key, value, bytes.length);
    };
  }

  private static byte[] encode(RowKey<?> key, SpecificRecord value) {
    if (key.raw().bytes().length > LONGEST_KEY_BYTES) {
      throw new IllegalStateException("a name is too long to store");
    }
    byte[] bytes = key.table().encode(value);
    if (bytes.length > LARGEST_VALUE_BYTES) {
      // Not formatted: the digits would follow this machine's locale, and can reach a report.
      String name = value.getSchema().getName();
      throw new IllegalStateException(
          "a " + name + " of " + bytes.length + " bytes is too large to store");
    }
    return bytes;
  }
}
