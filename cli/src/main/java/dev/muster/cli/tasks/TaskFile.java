package dev.muster.cli.tasks;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.output.CliException;
import dev.muster.config.yaml.BadLine;
import dev.muster.config.yaml.Document;
import dev.muster.config.yaml.YamlDocuments;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.ImageType;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.stack.ProjectChecks;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** The requests of a YAML, JSON or JSON Lines file, all checked before any is published. */
public final class TaskFile {
  private static final int MAX_BYTES = 64 * 1024 * 1024;
  private static final int MAX_PROBLEMS = 10;
  private static final int STAMP_LENGTH = 10;
  private static final int NAME_LENGTH = 40;
  private static final String IMAGE = "$image";

  private final Path file;
  private final String stamp =
      Hashes.sha256(UUID.randomUUID().toString()).substring(0, STAMP_LENGTH);
  private final Set<String> madeUp = new HashSet<>();
  private final Map<String, Entry> entries = new LinkedHashMap<>();
  private final Set<Path> uploads = new LinkedHashSet<>();

  private TaskFile(Path file) {
    this.file = file;
  }

  /** Reads a file, or stdin for {@code -}. A task with no id gets a new one. */
  public static TaskFile read(Path file) throws IOException {
    return new TaskFile(file).load(textOf(file));
  }

  public List<TaskRequest> requests() {
    return entries.values().stream().map(Entry::request).toList();
  }

  /** The files that the requests name by their hash. */
  public Set<Path> uploads() {
    return uploads;
  }

  boolean hasMadeUpId(TaskRequest request) {
    return madeUp.contains(request.getTaskId());
  }

  private TaskFile load(String text) throws IOException {
    List<Document> documents;
    try {
      documents =
          isJson(text)
              ? JsonDocuments.read(text)
              : YamlDocuments.read(text, "; put --- between two tasks");
    } catch (BadLine e) {
      throw CliException.badInput(e.describe(nameOf(file)));
    }
    if (documents.isEmpty()) {
      throw CliException.badInput(nameOf(file) + " holds no task.");
    }
    List<String> problems = new ArrayList<>();
    for (int i = 0; i < documents.size() && problems.size() < MAX_PROBLEMS; i++) {
      try {
        add(documents.get(i), documents.size() > 1 ? i : null);
      } catch (InvalidInputException e) {
        problems.add(
            documents.get(i).locate(String.valueOf(e.getMessage())).describe(nameOf(file)));
      }
    }
    if (!problems.isEmpty()) {
      throw CliException.badInput(String.join("\n", problems) + "\nNothing was submitted.");
    }
    return this;
  }

  private void add(Document document, @Nullable Integer index) throws IOException {
    if (!(document.value() instanceof ObjectNode task)) {
      throw new InvalidInputException("expected a task, with keys such as 'agent' and 'goal'");
    }
    String agent = task.path("agent").asText();
    if (!task.hasNonNull("task_id")) {
      task.put("task_id", makeUpId(agent, index));
    }
    attachImages(task.path("input"));
    if (agent.equals(RequestCheck.BATCH_AGENT)) {
      completeBatch(task);
    }
    TaskRequest request = PlainJson.fromTree(task, TaskRequest.class);
    var entry = new Entry(request, RequestCheck.check(request).getInputHash(), document.line());
    Entry first = entries.putIfAbsent(request.getTaskId(), entry);
    if (first != null && !first.inputHash.equals(entry.inputHash)) {
      throw new InvalidInputException(
          "task_id: '%s' is the id of another task, at line %d"
              .formatted(request.getTaskId(), first.line));
    }
  }

  /** The index is null if the file holds only one task. */
  private String makeUpId(String agent, @Nullable Integer index) {
    String name = agent.substring(agent.lastIndexOf('.') + 1).replaceAll("[^A-Za-z0-9_-]", "");
    String id =
        (name.isEmpty() ? "task" : name.substring(0, Math.min(name.length(), NAME_LENGTH)))
            + "-"
            + stamp
            + (index == null ? "" : "-" + (index + 1));
    madeUp.add(id);
    return id;
  }

  private void completeBatch(ObjectNode batch) throws IOException {
    // A batch's goal is that of its rows, which its input holds.
    batch.putIfAbsent("goal", batch.textNode(""));
    if (batch.path("input") instanceof ObjectNode input && input.path("rows").isTextual()) {
      attachRows(input);
    } else if (!batch.at("/input/rows").has("artifact")) {
      ProjectChecks.batch(batch.path("input"), new byte[0]);
    }
  }

  private void attachRows(ObjectNode input) throws IOException {
    Path rows = file.resolveSibling(input.path("rows").asText());
    byte[] content = upload("input.rows", rows);
    input
        .putObject("rows")
        .put("artifact", "sha256:" + Hashes.sha256(content))
        .put("name", rows.getFileName().toString());
    ProjectChecks.batch(input, content);
  }

  private void attachImages(JsonNode input) throws IOException {
    for (JsonNode holder : input.findParents(IMAGE)) {
      String name = holder.path(IMAGE).asText();
      if (holder.size() > 1 || !holder.path(IMAGE).isTextual()) {
        throw new InvalidInputException(
            "input: a picture is written {$image: FILE}, with no other key");
      }
      if (!name.startsWith("sha256:")) {
        byte[] content = upload("input", file.resolveSibling(name));
        if (ImageType.of(content).isEmpty()) {
          throw new InvalidInputException("input: " + name + " is no PNG, JPEG, GIF or WebP");
        }
        ((ObjectNode) holder).put(IMAGE, "sha256:" + Hashes.sha256(content));
      }
    }
  }

  private byte[] upload(String key, Path named) throws IOException {
    if (!Files.isRegularFile(named)) {
      throw new InvalidInputException(key + ": there is no file " + named);
    }
    if (Files.size(named) > Limits.ARTIFACT_BYTES) {
      throw new InvalidInputException(
          key + ": " + named + " is over the limit of " + Limits.ARTIFACT_BYTES + " bytes");
    }
    uploads.add(named);
    return Files.readAllBytes(named);
  }

  private boolean isJson(String text) {
    String name = file.toString();
    return name.matches("(?is).*\\.(json|jsonl|ndjson)")
        || (!name.matches("(?is).*\\.ya?ml") && text.stripLeading().matches("(?s)[\\[{].*"));
  }

  /** The text of a file or of stdin, in whichever Unicode encoding it was saved. */
  public static String textOf(Path file) throws IOException {
    if (Files.isDirectory(file)) {
      throw CliException.badInput(file + " is a folder; name a file.");
    }
    byte[] bytes;
    try (InputStream in = isStdin(file) ? System.in : Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    }
    if (bytes.length > MAX_BYTES) {
      throw CliException.badInput(nameOf(file) + " is over 64 MiB; split it, or use a batch.");
    }
    try (Reader reader = new UnicodeReader(new ByteArrayInputStream(bytes))) {
      var text = new StringWriter();
      reader.transferTo(text);
      return text.toString();
    } catch (CharacterCodingException e) {
      throw CliException.badInput(nameOf(file) + " is not UTF-8 or UTF-16; save it as UTF-8.");
    }
  }

  private static boolean isStdin(Path file) {
    return file.toString().equals("-");
  }

  private static String nameOf(Path file) {
    return isStdin(file) ? "stdin" : file.toString();
  }

  private record Entry(TaskRequest request, String inputHash, int line) {}
}
