package dev.muster.cli.tasks;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.TaskRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The tasks that runs on one data folder have started, kept until their run has finished. A task
 * without an id is known by its content, so its file's comments, order and format do not matter.
 */
final class StartedTasks {
  /**
   * One task.
   *
   * @param content a hash of its request without its id
   * @param file the task file that last held it
   */
  record Task(String id, String content, String file) {}

  private final Path note;
  private final Map<String, Task> tasks = new LinkedHashMap<>();

  StartedTasks(Path note) throws IOException {
    this.note = note;
    if (Files.exists(note)) {
      for (JsonNode task : PlainJson.mapper().readTree(note.toFile())) {
        String id = task.path("id").asText();
        tasks.put(id, new Task(id, task.path("content").asText(), task.path("file").asText()));
      }
    }
  }

  /**
   * Gives each task with a made-up id the id of a started one with the same content, if there is
   * one. Returns the started tasks that the file does not hold.
   */
  List<Task> carryOn(TaskFile file) {
    Map<String, Task> others = new LinkedHashMap<>(tasks);
    file.requests().forEach(request -> others.remove(request.getTaskId()));
    Map<String, Deque<String>> byContent = new HashMap<>();
    others
        .values()
        .forEach(
            task ->
                byContent
                    .computeIfAbsent(task.content(), unused -> new ArrayDeque<>())
                    .add(task.id()));
    for (TaskRequest request : file.requests()) {
      Deque<String> same = file.hasMadeUpId(request) ? byContent.get(contentOf(request)) : null;
      if (same != null && !same.isEmpty()) {
        request.setTaskId(same.remove());
        others.remove(request.getTaskId());
      }
    }
    return List.copyOf(others.values());
  }

  boolean has(String id) {
    return tasks.containsKey(id);
  }

  void add(TaskRequest request, String file) {
    add(new Task(request.getTaskId(), contentOf(request), file));
  }

  void add(Task task) {
    tasks.put(task.id(), task);
  }

  Set<String> idsOf(String file) {
    return tasks.values().stream()
        .filter(task -> task.file().equals(file))
        .map(Task::id)
        .collect(Collectors.toSet());
  }

  void remove(String id) {
    tasks.remove(id);
  }

  void save() throws IOException {
    Files.createDirectories(note.getParent());
    Path draft = note.resolveSibling(note.getFileName() + ".new");
    byte[] json = PlainJson.mapper().writeValueAsBytes(tasks.values());
    Files.move(Files.write(draft, json, CREATE, TRUNCATE_EXISTING, SYNC), note, ATOMIC_MOVE);
  }

  private static String contentOf(TaskRequest request) {
    return RequestCheck.check(TaskRequest.newBuilder(request).setTaskId("task").build())
        .getInputHash();
  }
}
