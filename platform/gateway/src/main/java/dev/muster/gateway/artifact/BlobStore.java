package dev.muster.gateway.artifact;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Optional;

/** Keeps bytes under the SHA-256 of their content, written in lower-case hex. */
public interface BlobStore extends AutoCloseable {
  /** Keeps the file's content, durably by the time that this returns. The file may be moved. */
  void put(String hash, Path spooled) throws IOException;

  Optional<Content> open(String hash) throws IOException;

  /** Where an upload is written while its hash is still unknown. */
  Path spoolFolder();

  @Override
  default void close() {}

  /** An open artifact, which its reader closes. */
  record Content(InputStream bytes, long size) {}
}
