package dev.muster.scheduler.admission.state;

import dev.muster.kit.store.Key;
import org.apache.avro.specific.SpecificRecord;

/** A key of one table, or a prefix of its keys. It knows the type of what is stored under it. */
public record RowKey<V extends SpecificRecord>(Table<V> table, Key raw)
    implements Comparable<RowKey<?>> {
  public RowKey<V> and(String text) {
    return new RowKey<>(table, raw.text(text));
  }

  public RowKey<V> and(long number) {
    return new RowKey<>(table, raw.number(number));
  }

  /** The first key after all that start with this one. */
  public RowKey<V> end() {
    return new RowKey<>(table, raw.end());
  }

  /** The last part, which must be a number. */
  public long lastNumber() {
    return raw.lastNumber();
  }

  /** The first part, which must be a number. */
  public long firstNumber() {
    return raw.firstNumber();
  }

  @Override
  public int compareTo(RowKey<?> other) {
    return raw.compareTo(other.raw);
  }
}
