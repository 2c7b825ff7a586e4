package dev.muster.schemas.common;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Map;
import java.util.Optional;

/** Knows the pictures that models accept by their first bytes, since names can lie. */
public final class ImageType {
  private static final int SIGNATURE_BYTES = 12;
  private static final Map<String, String> SIGNATURES =
      Map.of(
          "image/png", "\\x89PNG\r\n\\x1A\n.*",
          "image/jpeg", "\\xFF\\xD8\\xFF.*",
          "image/gif", "GIF8[79]a.*",
          "image/webp", "RIFF....WEBP");

  private ImageType() {}

  /** The media type of a PNG, JPEG, GIF or WebP file. */
  public static Optional<String> of(byte[] content) {
    String start = new String(content, 0, Math.min(content.length, SIGNATURE_BYTES), ISO_8859_1);
    return SIGNATURES.entrySet().stream()
        .filter(signature -> start.matches("(?s)" + signature.getValue()))
        .map(Map.Entry::getKey)
        .findAny();
  }
}
