package dev.muster.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.avro.io.BinaryData;

/** A growing array that Avro's primitives are written to, without locks or streams. */
final class ByteSink {
  private static final int FIRST_CAPACITY = 256;
  private static final int LONGEST_NUMBER = 10;

  private byte[] bytes;
  private int size;

  ByteSink(byte[] prefix) {
    bytes = Arrays.copyOf(prefix, prefix.length + FIRST_CAPACITY);
    size = prefix.length;
  }

  void writeLong(long value) {
    reserve(LONGEST_NUMBER);
    size += BinaryData.encodeLong(value, bytes, size);
  }

  void writeBoolean(boolean value) {
    reserve(1);
    size += BinaryData.encodeBoolean(value, bytes, size);
  }

  void writeFloat(float value) {
    reserve(Float.BYTES);
    size += BinaryData.encodeFloat(value, bytes, size);
  }

  void writeDouble(double value) {
    reserve(Double.BYTES);
    size += BinaryData.encodeDouble(value, bytes, size);
  }

  void writeString(String value) {
    byte[] text = value.getBytes(UTF_8);
    writeLong(text.length);
    writeFixed(text);
  }

  void writeBytes(ByteBuffer value) {
    int length = value.remaining();
    writeLong(length);
    reserve(length);
    value.get(value.position(), bytes, size, length);
    size += length;
  }

  private void writeFixed(byte[] value) {
    reserve(value.length);
    System.arraycopy(value, 0, bytes, size, value.length);
    size += value.length;
  }

  int size() {
    return size;
  }

  byte[] toByteArray() {
    return Arrays.copyOf(bytes, size);
  }

  private void reserve(int more) {
    if (size + more > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(size + more, bytes.length * 2));
    }
  }
}
