package dev.muster.models;

import dev.muster.schemas.common.ImageType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Optional;

/** The type and size of a PNG, JPEG, GIF or WebP picture, by its own bytes. */
record ImageHeader(String mediaType, int width, int height) {
  static Optional<ImageHeader> of(byte[] bytes) {
    ByteBuffer big = ByteBuffer.wrap(bytes);
    ByteBuffer little = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    try {
      return ImageType.of(bytes)
          .map(
              type ->
                  switch (type) {
                    case "image/png" -> new ImageHeader(type, big.getInt(16), big.getInt(20));
                    case "image/gif" -> new ImageHeader(type, little.getChar(6), little.getChar(8));
                    case "image/jpeg" -> jpeg(big);
                    default -> webp(little);
                  });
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
