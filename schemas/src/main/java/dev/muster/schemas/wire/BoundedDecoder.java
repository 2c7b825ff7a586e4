package dev.muster.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.avro.io.Decoder;
import org.apache.avro.util.Utf8;
import org.jspecify.annotations.Nullable;

/**
 * Reads Avro binary from an array, and believes no length or count that the array could not hold.
 * Otherwise five bytes of garbage could ask for gigabytes, or for billions of empty items.
 */
public final class BoundedDecoder extends Decoder {
  private final byte[] bytes;
  private int position;
  private long itemsLeft;

  public BoundedDecoder(byte[] bytes, int offset) {
    this.bytes = bytes;
    this.position = offset;
    this.itemsLeft = bytes.length;
  }

  public int remaining() {
    return bytes.length - position;
  }

  @Override
  public void readNull() {
    // A null takes no bytes.
  }

  @Override
  public boolean readBoolean() throws IOException {
    return bytes[take(1)] == 1;
  }

  @Override
  public int readInt() throws IOException {
    return Math.toIntExact(readLong());
  }

  @Override
  public long readLong() throws IOException {
    long zigzag = 0;
    for (int shift = 0; shift < Long.SIZE; shift += 7) {
      byte next = bytes[take(1)];
      zigzag |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
    }
    throw new IOException("a number is longer than ten bytes");
  }

  @Override
  public float readFloat() throws IOException {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getFloat(take(Float.BYTES));
  }

  @Override
  public double readDouble() throws IOException {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getDouble(take(Double.BYTES));
  }

  @Override
  public Utf8 readString(Utf8 reuse) throws IOException {
    return new Utf8(readSized());
  }

  @Override
  public String readString() throws IOException {
    int start = take(readLong());
    return new String(bytes, start, position - start, UTF_8);
  }

  @Override
  public void skipString() throws IOException {
    take(readLong());
  }

  @Override
  public ByteBuffer readBytes(@Nullable ByteBuffer reuse) throws IOException {
    return ByteBuffer.wrap(readSized());
  }

  @Override
  public void skipBytes() throws IOException {
    take(readLong());
  }

  @Override
  public void readFixed(byte[] into, int start, int length) throws IOException {
    System.arraycopy(bytes, take(length), into, start, length);
  }

  @Override
  public void skipFixed(int length) throws IOException {
    take(length);
  }

  @Override
  public int readEnum() throws IOException {
    return readInt();
  }

  @Override
  public int readIndex() throws IOException {
    return readInt();
  }

  @Override
  public long readArrayStart() throws IOException {
    return readCount();
  }

  @Override
  public long arrayNext() throws IOException {
    return readCount();
  }

  @Override
  public long skipArray() throws IOException {
    return readCount();
  }

  @Override
  public long readMapStart() throws IOException {
    return readCount();
  }

  @Override
  public long mapNext() throws IOException {
    return readCount();
  }

  @Override
  public long skipMap() throws IOException {
    return readCount();
  }

  private long readCount() throws IOException {
    long count = readLong();
    if (count < 0) {
      // A negative count is followed by the block's size, which only helps to skip it.
      readLong();
      count = -count;
    }
    if (count < 0 || count > itemsLeft) {
      throw new IOException("it claims " + count + " items in " + bytes.length + " bytes");
    }
    itemsLeft -= count;
    return count;
  }

  private byte[] readSized() throws IOException {
    int start = take(readLong());
    return Arrays.copyOfRange(bytes, start, position);
  }

  /** Moves past {@code length} bytes and says where they start. */
  private int take(long length) throws IOException {
    if (length < 0 || length > remaining()) {
      throw new IOException(
          "it needs " + length + " bytes at " + position + ", and has " + remaining() + " left");
    }
    int start = position;
    position += (int) length;
    return start;
  }
}
