package dev.muster.api;

/** Keeps values that are too large for a record, under the hash of their content. */
public interface ArtifactStore {
  /** Stores the bytes, and returns their reference: {@code sha256:} and the hash in hex. */
  String put(byte[] content);

  byte[] get(String reference);
}
