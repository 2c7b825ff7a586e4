package dev.muster.config;

import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.List;

/** A setting that lists patterns of relative paths, such as {@code ["docs/**"]}. */
public final class FilePatterns {
  private final List<String> globs;
  private final List<PathMatcher> matchers;

  public FilePatterns(ConfigNode list) {
    this.globs = list.texts();
    try {
      this.matchers =
          globs.stream()
              .map(glob -> FileSystems.getDefault().getPathMatcher("glob:" + glob))
              .toList();
    } catch (IllegalArgumentException e) {
      throw list.error("not a file pattern: " + e.getMessage());
    }
  }

  public boolean cover(Path path) {
    return matchers.stream().anyMatch(matcher -> matcher.matches(path));
  }

  @Override
  public String toString() {
    return globs.toString();
  }
}
