package dev.muster.api;

import java.io.OutputStream;
import java.util.Map;

/** Keeps what programs print for {@code muster logs}. Nothing that a task does depends on it. */
@FunctionalInterface
public interface TaskLog {
  /** Keeps nothing. */
  TaskLog NONE = (stream, secrets) -> OutputStream.nullOutputStream();

  /**
   * Opens a stream for UTF-8 text, which any thread may write and close. A write never waits: of a
   * flood, the start and the end are kept.
   *
   * @param stream its name, such as {@code stderr}
   * @param secrets values to mask, by the names that take their place
   */
  OutputStream open(String stream, Map<String, String> secrets);
}
