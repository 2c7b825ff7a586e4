package dev.muster.kit.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * A key made of parts, whose bytes sort as the parts do. A key is also the prefix of all that add
 * parts to it, and of no others: the text "a" is no prefix of the text "ab".
 *
 * <p>The first byte is a tag that names the kind of entry. Letters and digits belong to services,
 * and punctuation to this package.
 */
public final class Key implements Comparable<Key> {
  static final byte END_OF_TEXT = 0;
  static final byte ESCAPE = 1;

  private final byte[] bytes;

  /** The first eight bytes, which settle most comparisons without a visit to the array. */
  private final long head;

  private int hash;

  private Key(byte[] bytes) {
    this.bytes = bytes;
    long first = 0;
    for (int i = 0; i < Long.BYTES; i++) {
      first = first << Byte.SIZE | (i < bytes.length ? Byte.toUnsignedLong(bytes[i]) : 0);
    }
    this.head = first;
  }

  public static Key of(char tag) {
    if (tag > '~') {
      throw new IllegalArgumentException("a tag is an ASCII character, not " + tag);
    }
    return new Key(new byte[] {(byte) tag});
  }

  /** Takes over bytes that a scan gave. */
  public static Key wrap(byte[] bytes) {
    return new Key(bytes);
  }

  public Key text(String part) {
    byte[] text = part.getBytes(UTF_8);
    int escapes = 0;
    for (byte each : text) {
      escapes += needsEscape(each) ? 1 : 0;
    }
    byte[] longer = Arrays.copyOf(bytes, bytes.length + text.length + escapes + 1);
    int at = bytes.length;
    for (byte each : text) {
      if (needsEscape(each)) {
        longer[at++] = ESCAPE;
        longer[at++] = (byte) (each + 1);
      } else {
        longer[at++] = each;
      }
    }
    longer[at] = END_OF_TEXT;
    return new Key(longer);
  }

  private static boolean needsEscape(byte each) {
    return each == END_OF_TEXT || each == ESCAPE;
  }

  public Key number(long part) {
    ByteBuffer longer = ByteBuffer.allocate(bytes.length + Long.BYTES).put(bytes);
    // With the sign bit flipped, negative numbers sort first.
    return new Key(longer.putLong(part ^ Long.MIN_VALUE).array());
  }

  /** The first part, which must be a number. */
  public long firstNumber() {
    return ByteBuffer.wrap(bytes).getLong(1) ^ Long.MIN_VALUE;
  }

  /** The last part, which must be a number. */
  public long lastNumber() {
    return ByteBuffer.wrap(bytes).getLong(bytes.length - Long.BYTES) ^ Long.MIN_VALUE;
  }

  /** The first key past this one and all that it is a prefix of. */
  public Key end() {
    int last = bytes.length - 1;
    while (bytes[last] == (byte) 0xff) {
      last--;
    }
    byte[] end = Arrays.copyOf(bytes, last + 1);
    end[last]++;
    return new Key(end);
  }

  /** The bytes themselves, which the caller must not change. */
  public byte[] bytes() {
    return bytes;
  }

  @Override
  public int compareTo(Key other) {
    return head != other.head
        ? Long.compareUnsigned(head, other.head)
        : Arrays.compareUnsigned(bytes, other.bytes);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Key key && Arrays.equals(bytes, key.bytes);
  }

  @Override
  public int hashCode() {
    if (hash == 0) {
      hash = Arrays.hashCode(bytes);
    }
    return hash;
  }

  @Override
  public String toString() {
    return (char) bytes[0] + ":" + HexFormat.of().formatHex(bytes, 1, bytes.length);
  }
}
