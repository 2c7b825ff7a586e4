package dev.muster.runtime.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.Arrays;

/**
 * Holds what was written until it is taken, and leaves out the middle if that is too much. It cuts
 * only between lines, so that no character and no secret is split.
 */
final class LineBuffer extends OutputStream {
  private final int headBytes;
  private final int tailBytes;
  private final ByteArrayOutputStream head = new ByteArrayOutputStream();
  private final ByteArrayOutputStream tail = new ByteArrayOutputStream();
  private long skipped;
  private boolean closed;

  LineBuffer(int headBytes, int tailBytes) {
    this.headBytes = headBytes;
    this.tailBytes = tailBytes;
  }

  @Override
  public void write(int value) {
    write(new byte[] {(byte) value}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int from, int count) {
    int first = Math.min(count, headBytes - head.size());
    head.write(bytes, from, first);
    tail.write(bytes, from + first, count - first);
    if (tail.size() > 2 * tailBytes) {
      byte[] all = tail.toByteArray();
      skipped += all.length - tailBytes;
      tail.reset();
      tail.write(all, all.length - tailBytes, tailBytes);
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
  }

  synchronized boolean isClosed() {
    return closed;
  }

  /** The whole lines so far; after {@link #close}, an unfinished last one too. */
  synchronized String take() {
    byte[] start = head.toByteArray();
    byte[] rest = tail.toByteArray();
    String before = "";
    if (skipped == 0) {
      rest = Arrays.copyOf(start, start.length + rest.length);
      System.arraycopy(tail.toByteArray(), 0, rest, start.length, tail.size());
    } else {
      int cut = 0;
      while (cut < rest.length && !endsLine(rest[cut])) {
        cut++;
      }
      if (cut == rest.length && !closed) {
        return "";
      }
      cut = Math.min(cut + 1, rest.length);
      int kept = wholeLines(start);
      long missing = start.length - kept + skipped + cut;
      before = new String(start, 0, kept, UTF_8) + "[" + missing + " bytes left out]\n";
      rest = Arrays.copyOfRange(rest, cut, rest.length);
    }
    int end = closed ? rest.length : wholeLines(rest);
    head.reset();
    tail.reset();
    skipped = 0;
    write(rest, end, rest.length - end);
    return before + new String(rest, 0, end, UTF_8);
  }

  private static int wholeLines(byte[] bytes) {
    int end = bytes.length;
    while (end > 0 && !endsLine(bytes[end - 1])) {
      end--;
    }
    return end;
  }

  /** A progress bar ends its lines with a carriage return alone. */
  private static boolean endsLine(byte value) {
    return value == '\n' || value == '\r';
  }
}
