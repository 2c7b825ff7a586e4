package dev.muster.gateway.artifact;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Keeps bytes under the SHA-256 of their content, written in lower-case hex. */
public interface BlobStore extends AutoCloseable {
  Pattern HASH = Pattern.compile("[0-9a-f]{64}");

  /** Holds an empty file for each installation. */
  String OWNERS = "owners/";

  /** Keeps the file's content, durably by the time that this returns. The file may be moved. */
  void put(String hash, Path spooled) throws IOException;

  Optional<Content> open(String hash) throws IOException;

  /** When each artifact was last uploaded, by its hash. */
  Map<String, Instant> list() throws IOException;

  /** Returns whether it was deleted, which it is not if it has been uploaded again since then. */
  boolean deleteIfOlder(String hash, Instant uploadedBefore) throws IOException;

  /** Notes that an installation uses this store, and returns since when each has. */
  Map<String, Instant> register(String owner) throws IOException;

  /** Where an upload is written while its hash is still unknown. */
  Path spoolFolder();

  /** Deletes what crashed uploads left, if the spool folder is the store's own. */
  default void deleteSpooled(Instant writtenBefore) throws IOException {}

  @Override
  default void close() {}

  /** An open artifact, which its reader closes. */
  record Content(InputStream bytes, long size) {}
}
