package dev.muster.scheduler.admission.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** A key of one table, or a prefix of its keys. Keys sort by their parts, in order. */
public final class Key<V extends SpecificRecord> implements Comparable<Key<?>> {
  private final Table<V> table;
  private final byte[] bytes;
  private int hash;

  Key(Table<V> table, byte[] bytes) {
    this.table = table;
    this.bytes = bytes;
  }

  /** Adds a text. Its length goes first, so that no text is a prefix of another. */
  public Key<V> and(String text) {
    byte[] part = text.getBytes(UTF_8);
    if (part.length > Short.MAX_VALUE) {
      throw new IllegalArgumentException("a name of " + part.length + " bytes is too long");
    }
    return new Key<>(
        table, grown(Short.BYTES + part.length).putShort((short) part.length).put(part).array());
  }

  public Key<V> and(long number) {
    return new Key<>(table, grown(Long.BYTES).putLong(number ^ Long.MIN_VALUE).array());
  }

  /** The first key after all that start with this one. */
  public Key<V> end() {
    int last = bytes.length - 1;
    while (bytes[last] == (byte) 0xff) {
      last--;
    }
    byte[] end = Arrays.copyOf(bytes, last + 1);
    end[last]++;
    return new Key<>(table, end);
  }

  /** The last part, which must be a number. */
  public long lastNumber() {
    return ByteBuffer.wrap(bytes).getLong(bytes.length - Long.BYTES) ^ Long.MIN_VALUE;
  }

  /** The first part, which must be a number. */
  public long firstNumber() {
    return ByteBuffer.wrap(bytes).getLong(1) ^ Long.MIN_VALUE;
  }

  Table<V> table() {
    return table;
  }

  byte[] bytes() {
    return bytes;
  }

  private ByteBuffer grown(int extra) {
    return ByteBuffer.allocate(bytes.length + extra).put(bytes);
  }

  @Override
  public int compareTo(Key<?> other) {
    return Arrays.compareUnsigned(bytes, other.bytes);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Key<?> key && Arrays.equals(bytes, key.bytes);
  }

  @Override
  public int hashCode() {
    if (hash == 0) {
      hash = Arrays.hashCode(bytes);
    }
    return hash;
  }
}
