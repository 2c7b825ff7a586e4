package dev.muster.kernel.check;

import dev.muster.api.ArtifactStore;
import dev.muster.api.StepException;
import dev.muster.api.TaskContext;
import dev.muster.api.ToolCall;
import dev.muster.schemas.json.PlainJson;
import dev.muster.tools.OwnFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The files that a task has changed since its baseline. What changes while it is paused, as when a
 * check runs or between its end and a resume, is someone else's work. That is noted in the
 * workspace, so it outlives a worker.
 */
public final class TaskChanges {
  private static final Logger LOG = LoggerFactory.getLogger(TaskChanges.class);
  private static final String ABSENT = "";

  /**
   * @param others the states in which others have left files
   * @param own while the task is paused, the paths that it had changed
   */
  private record Note(Map<String, String> others, @Nullable Set<String> own) {}

  private final Path workspace;
  private final Snapshot baseline;
  private final Path noteFile;

  private TaskChanges(Path workspace, String taskId, ArtifactStore artifacts, String baseline)
      throws IOException {
    this.workspace = workspace;
    this.baseline = PlainJson.mapper().readValue(artifacts.get(baseline), Snapshot.class);
    this.noteFile = noteFile(workspace, taskId);
  }

  /** Stores the workspace's state as a task's baseline, and returns its reference. */
  public static String begin(TaskContext context) throws IOException {
    Files.deleteIfExists(noteFile(context.workspace(), context.request().getTaskId()));
    Snapshot snapshot = Snapshot.of(context.workspace());
    return context.artifacts().put(PlainJson.mapper().writeValueAsBytes(snapshot));
  }

  public static TaskChanges of(TaskContext context, String baseline) throws IOException {
    return new TaskChanges(
        context.workspace(), context.request().getTaskId(), context.artifacts(), baseline);
  }

  static TaskChanges of(ToolCall check) throws IOException {
    String baseline = check.arguments().path("baseline").asText();
    return new TaskChanges(
        check.workspace(), check.request().getTaskId(), check.artifacts(), baseline);
  }

  /** The paths that it added, changed or deleted. */
  List<String> paths() throws IOException {
    return differences(read(), baseline.now(workspace));
  }

  /**
   * For the end of an attempt, even a killed one. If it fails, all later changes are the task's.
   */
  public void pauseIfPossible() {
    boolean interrupted = Thread.interrupted();
    try {
      pause();
    } catch (IOException | StepException e) {
      LOG.warn("Cannot note what a task has changed in {}", workspace, e);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  void pause() throws IOException {
    Note note = read();
    if (note.own() == null) {
      write(new Note(note.others(), new TreeSet<>(differences(note, baseline.now(workspace)))));
    }
  }

  public void resume() throws IOException {
    Note note = read();
    Set<String> own = note.own();
    if (own != null) {
      Map<String, String> now = baseline.now(workspace);
      Map<String, String> others = new TreeMap<>(note.others());
      differences(note, now).stream()
          .filter(path -> !own.contains(path))
          .forEach(path -> others.put(path, now.getOrDefault(path, ABSENT)));
      write(new Note(others, null));
    }
  }

  private List<String> differences(Note note, Map<String, String> now) {
    Map<String, String> expected = new TreeMap<>(baseline.files());
    expected.putAll(note.others());
    return Stream.concat(expected.keySet().stream(), now.keySet().stream())
        .distinct()
        .sorted()
        .filter(path -> !now.getOrDefault(path, ABSENT).equals(expected.getOrDefault(path, ABSENT)))
        .toList();
  }

  private Note read() throws IOException {
    return Files.exists(noteFile)
        ? PlainJson.mapper().readValue(noteFile.toFile(), Note.class)
        : new Note(Map.of(), null);
  }

  private void write(Note note) throws IOException {
    OwnFolder.replace(noteFile, PlainJson.mapper().writeValueAsBytes(note));
  }

  private static Path noteFile(Path workspace, String taskId) throws IOException {
    return OwnFolder.note(workspace, "changes of " + taskId);
  }
}
