package dev.muster.worker.kind.kernel.check;

import dev.muster.api.ArtifactStore;
import dev.muster.api.StepException;
import dev.muster.api.ToolCall;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The content of a workspace at one time, so that changes show whatever tool made them. */
public record Snapshot(Map<String, String> files) {
  private static final int MAX_FILES = 50_000;
  private static final long MAX_HASHED_BYTES = 4 << 20;
  private static final Set<String> NOT_WORK = Set.of(".git", ".muster");

  public static Snapshot of(Path workspace) throws IOException {
    Path root = workspace.toRealPath();
    Map<String, String> files = new TreeMap<>();
    Files.walkFileTree(
        root,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
            boolean skip =
                !folder.equals(root) && NOT_WORK.contains(String.valueOf(folder.getFileName()));
            return skip ? FileVisitResult.SKIP_SUBTREE : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
              throws IOException {
            if (files.size() == MAX_FILES) {
              throw new StepException(
                  ErrorClass.CONFIGURATION,
                  "checks of changed files need a workspace of at most " + MAX_FILES + " files");
            }
            boolean hashed = attributes.isRegularFile() && attributes.size() <= MAX_HASHED_BYTES;
            files.put(
                root.relativize(file).toString(),
                hashed
                    ? Hashes.sha256(Files.readAllBytes(file))
                    : attributes.size() + "@" + attributes.lastModifiedTime());
            return FileVisitResult.CONTINUE;
          }
        });
    return new Snapshot(files);
  }

  /** Stores the snapshot, and returns its reference. */
  public String saveTo(ArtifactStore artifacts) throws IOException {
    return artifacts.put(PlainJson.mapper().writeValueAsBytes(this));
  }

  /** The paths that were added, changed or deleted since the task began. */
  static List<String> changes(ToolCall call) throws IOException {
    byte[] saved = call.artifacts().get(call.arguments().path("baseline").asText());
    Map<String, String> before = PlainJson.mapper().readValue(saved, Snapshot.class).files();
    Map<String, String> now = of(call.workspace()).files();
    return Stream.concat(before.keySet().stream(), now.keySet().stream())
        .distinct()
        .sorted()
        .filter(path -> !Objects.equals(before.get(path), now.get(path)))
        .toList();
  }
}
