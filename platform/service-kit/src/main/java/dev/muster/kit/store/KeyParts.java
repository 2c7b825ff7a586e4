package dev.muster.kit.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/** Reads a {@link Key}'s parts back, first to last. The caller knows its layout. */
public final class KeyParts {
  private final ByteBuffer rest;

  public KeyParts(Key key) {
    rest = ByteBuffer.wrap(key.bytes()).position(1);
  }

  public String text() {
    var text = new ByteArrayOutputStream();
    for (byte each = rest.get(); each != Key.END_OF_TEXT; each = rest.get()) {
      text.write(each == Key.ESCAPE ? rest.get() - 1 : each);
    }
    return text.toString(UTF_8);
  }

  public long number() {
    return rest.getLong() ^ Long.MIN_VALUE;
  }
}
