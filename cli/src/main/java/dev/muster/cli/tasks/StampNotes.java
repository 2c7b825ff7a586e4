package dev.muster.cli.tasks;

import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/**
 * Reads what release 0.1.0 kept of an unfinished run: the stamp in its made-up ids, in a file named
 * for the hash of the task file's text. The tasks themselves are in the requests topic.
 */
final class StampNotes {
  private static final Duration POLL = Duration.ofMillis(200);

  private StampNotes() {}

  /**
   * Moves their tasks into the list, as those of the given file.
   *
   * @param live unfinished tasks, whose requests the topic may no longer hold
   */
  static void moveInto(
      StartedTasks started, Path folder, Connection connection, Set<String> live, String file)
      throws IOException {
    Map<Path, String> stamps = stampsIn(folder);
    if (stamps.isEmpty()) {
      return;
    }
    try (var reader = new TopicReader(connection, Topic.REQUESTS)) {
      reader.seek(0);
      while (!reader.isCaughtUp()) {
        for (var record : reader.poll(POLL)) {
          if (record.key() != null && isStamped(record.key(), stamps.values())) {
            started.add(connection.decode(Topic.REQUESTS, record), file);
          }
        }
      }
    }
    live.stream()
        .filter(id -> isStamped(id, stamps.values()) && !started.has(id))
        .forEach(id -> started.add(new StartedTasks.Task(id, "", file)));
    started.save();
    for (Path note : stamps.keySet()) {
      Files.delete(note);
    }
  }

  private static Map<Path, String> stampsIn(Path folder) throws IOException {
    Map<Path, String> stamps = new HashMap<>();
    if (Files.isDirectory(folder)) {
      try (DirectoryStream<Path> notes = Files.newDirectoryStream(folder, "[0-9a-f]".repeat(64))) {
        for (Path note : notes) {
          stamps.put(note, Files.readString(note));
        }
      }
    }
    return stamps;
  }

  private static boolean isStamped(String id, Collection<String> stamps) {
    return stamps.stream().anyMatch(stamp -> id.contains("-" + stamp));
  }
}
