package dev.muster.worker.model;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/** The type and size of a PNG, JPEG, GIF or WebP picture, by its own bytes. */
record ImageHeader(String mediaType, int width, int height) {
  static Optional<ImageHeader> of(byte[] bytes) {
    String start = new String(bytes, 0, Math.min(bytes.length, 16), ISO_8859_1);
    ByteBuffer big = ByteBuffer.wrap(bytes);
    ByteBuffer little = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    try {
      if (start.startsWith("\211PNG")) {
        return Optional.of(new ImageHeader("image/png", big.getInt(16), big.getInt(20)));
      }
      if (start.startsWith("GIF8")) {
        return Optional.of(new ImageHeader("image/gif", little.getChar(6), little.getChar(8)));
      }
      if (start.startsWith("\377\330")) {
        return Optional.of(jpeg(big));
      }
      return start.startsWith("RIFF") && start.startsWith("WEBPVP8", 8)
          ? Optional.of(webp(little))
          : Optional.empty();
    } catch (IndexOutOfBoundsException cutShort) {
      return Optional.empty();
    }
  }

  /** Skips segments up to the start of a frame, whose markers are C0 to CF but for three. */
  private static ImageHeader jpeg(ByteBuffer bytes) {
    int at = 2;
    while (true) {
      int marker = Byte.toUnsignedInt(bytes.get(at + 1));
      if (marker >> 4 == 0xC && marker != 0xC4 && marker != 0xC8 && marker != 0xCC) {
        return new ImageHeader("image/jpeg", bytes.getChar(at + 7), bytes.getChar(at + 5));
      }
      at += marker == 0xFF ? 1 : 2 + bytes.getChar(at + 2);
    }
  }

  private static ImageHeader webp(ByteBuffer bytes) {
    String type = "image/webp";
    return switch (bytes.get(15)) {
      case 'X' -> new ImageHeader(type, (bytes.getInt(23) >>> 8) + 1, (bytes.getInt(26) >>> 8) + 1);
      case 'L' ->
          new ImageHeader(
              type, (bytes.getInt(21) & 0x3FFF) + 1, ((bytes.getInt(21) >> 14) & 0x3FFF) + 1);
      default -> new ImageHeader(type, bytes.getChar(26) & 0x3FFF, bytes.getChar(28) & 0x3FFF);
    };
  }

  int longestSide() {
    return Math.max(width, height);
  }
}
