package dev.muster.schemas.common;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Finds the artifacts that a record or a file names. It looks at bytes and knows no field, because
 * an agent may put a reference in any text.
 */
public final class ArtifactIds {
  /** A reference is this and an id, which is the SHA-256 of the content in lower-case hex. */
  public static final String SCHEME = "sha256:";

  private static final int REFERENCE_BYTES = SCHEME.length() + 64;
  private static final int CHUNK_BYTES = 64 * 1024;
  private static final Pattern REFERENCE = Pattern.compile(SCHEME + "([0-9a-f]{64})");

  private ArtifactIds() {}

  /** The ids, without their scheme. */
  public static Set<String> in(byte[] bytes) {
    Set<String> ids = new HashSet<>();
    collect(new String(bytes, ISO_8859_1), ids);
    return ids;
  }

  /** Reads to the end, a chunk at a time. */
  public static Set<String> in(InputStream content) throws IOException {
    Set<String> ids = new HashSet<>();
    String text = "";
    byte[] chunk;
    do {
      chunk = content.readNBytes(CHUNK_BYTES);
      String overlap = text.substring(Math.max(0, text.length() - REFERENCE_BYTES));
      text = overlap + new String(chunk, ISO_8859_1);
      collect(text, ids);
    } while (chunk.length > 0);
    return ids;
  }

  private static void collect(String text, Set<String> ids) {
    REFERENCE.matcher(text).results().forEach(found -> ids.add(found.group(1)));
  }
}
