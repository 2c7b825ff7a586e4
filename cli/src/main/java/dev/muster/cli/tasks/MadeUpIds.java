package dev.muster.cli.tasks;

import dev.muster.schemas.common.Hashes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Ids for the tasks of one file that have none. */
final class MadeUpIds {
  private static final int STAMP_LENGTH = 10;
  private static final int NAME_LENGTH = 40;

  private final String stamp;
  private final @Nullable Path note;

  private MadeUpIds(String stamp, @Nullable Path note) {
    this.stamp = stamp;
    this.note = note;
  }

  static MadeUpIds fresh() {
    return new MadeUpIds(newStamp(), null);
  }

  /** The ids of an unfinished run of the same text in this data folder, or else fresh ones. */
  static MadeUpIds keptIn(Path data, String fileText) throws IOException {
    Path note = data.resolve("unfinished").resolve(Hashes.sha256(fileText));
    return new MadeUpIds(Files.exists(note) ? Files.readString(note) : newStamp(), note);
  }

  /** The id of the task at {@code index}, which is null if the file holds only one. */
  String idFor(String agent, @Nullable Integer index) {
    String name = agent.substring(agent.lastIndexOf('.') + 1).replaceAll("[^A-Za-z0-9_-]", "");
    return (name.isEmpty() ? "task" : name.substring(0, Math.min(name.length(), NAME_LENGTH)))
        + "-"
        + stamp
        + (index == null ? "" : "-" + (index + 1));
  }

  /** To be called before a task is published under one of these ids. */
  void keep() throws IOException {
    if (note != null) {
      Files.createDirectories(note.getParent());
      Path draft = Files.writeString(note.resolveSibling("draft"), stamp);
      Files.move(draft, note, StandardCopyOption.ATOMIC_MOVE);
    }
  }

  /** To be called once every task has its report, so that the next run is a new one. */
  void forget() throws IOException {
    if (note != null) {
      Files.deleteIfExists(note);
    }
  }

  private static String newStamp() {
    return Hashes.sha256(UUID.randomUUID().toString()).substring(0, STAMP_LENGTH);
  }
}
