package dev.muster.kernel.check;

import static java.util.Objects.requireNonNullElse;

import dev.muster.api.StepException;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.tools.OwnFolder;
import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The content of a workspace at one time, so that changes show whatever tool made them.
 *
 * @param ignore the rules by which files were left out
 * @param tracked the files that count in spite of them
 */
record Snapshot(Map<String, String> files, List<IgnoreRules.Source> ignore, List<String> tracked) {
  private static final int MAX_FILES = 50_000;
  private static final long MAX_HASHED_BYTES = 4 << 20;
  private static final Set<String> NOT_WORK = Set.of(".git", OwnFolder.NAME);

  Snapshot {
    ignore = requireNonNullElse(ignore, List.of());
    tracked = requireNonNullElse(tracked, List.of());
  }

  static Snapshot of(Path workspace) throws IOException {
    Path root = workspace.toRealPath();
    IgnoreRules rules = IgnoreRules.around(root);
    List<String> tracked = IgnoreRules.tracked(root);
    return new Snapshot(walk(root, rules, true, tracked), rules.sources(), tracked);
  }

  /** The files as they are now, by the same rules. */
  Map<String, String> now(Path workspace) throws IOException {
    return walk(workspace.toRealPath(), new IgnoreRules(ignore), false, tracked);
  }

  private static Map<String, String> walk(
      Path root, IgnoreRules rules, boolean learnsRules, List<String> tracked) throws IOException {
    Map<String, String> files = new TreeMap<>();
    Files.walkFileTree(
        root,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes)
              throws IOException {
            if (!folder.equals(root)
                && (NOT_WORK.contains(String.valueOf(folder.getFileName()))
                    || rules.ignore(root.relativize(folder), true))) {
              return FileVisitResult.SKIP_SUBTREE;
            }
            if (learnsRules) {
              rules.readIn(root, folder);
            }
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes)
              throws IOException {
            // A change of the rules always shows, or it would blind the next task's checks.
            if (file.endsWith(IgnoreRules.FILE) || !rules.ignore(root.relativize(file), false)) {
              files.put(
                  root.relativize(file).toString(), state(file, attributes, MAX_HASHED_BYTES));
            }
            if (files.size() > MAX_FILES) {
              throw new StepException(
                  ErrorClass.CONFIGURATION,
                  "checks of changed files need a workspace of at most "
                      + MAX_FILES
                      + " files that git does not ignore");
            }
            return FileVisitResult.CONTINUE;
          }
        });
    for (String name : tracked) {
      Path file = root.resolve(name);
      if (Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS)) {
        files.put(
            name,
            state(file, Files.readAttributes(file, BasicFileAttributes.class), MAX_HASHED_BYTES));
      }
    }
    return files;
  }

  static String state(Path file, BasicFileAttributes attributes, long mostHashed)
      throws IOException {
    return attributes.isRegularFile() && attributes.size() <= mostHashed
        ? Hashes.sha256(Files.readAllBytes(file))
        : attributes.size() + "@" + attributes.lastModifiedTime();
  }
}
