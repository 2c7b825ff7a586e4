package dev.muster.cli;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The checkout's pages and sources, for tests that keep the manual true. */
final class Manual {
  static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  private Manual() {}

  /** The site in mend-links is no part of the manual, and its links are broken on purpose. */
  static List<Path> pages() {
    return files(".*\\.md").stream()
        .filter(page -> !page.startsWith(ROOT.resolve("examples/mend-links/site")))
        .toList();
  }

  /** The files whose names match, outside hidden folders and build output. */
  static List<Path> files(String name) {
    List<Path> found = new ArrayList<>();
    var visitor =
        new SimpleFileVisitor<Path>() {
          @Override
          public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
            return !folder.equals(ROOT) && folder.getFileName().toString().matches("\\..*|target")
                ? FileVisitResult.SKIP_SUBTREE
                : FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            if (file.getFileName().toString().matches(name)) {
              found.add(file);
            }
            return FileVisitResult.CONTINUE;
          }
        };
    try {
      Files.walkFileTree(ROOT, visitor);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return found;
  }

  static String read(Path file) {
    try {
      return Files.readString(ROOT.resolve(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A page without its code blocks. */
  static String prose(Path page) {
    return read(page).replaceAll("(?ms)^ *```.*?^ *```$", "");
  }

  /** The first cell of each table row. */
  static List<String> firstCells(String text) {
    return find("(?m)^\\| (.*?) \\|", text).toList();
  }

  /** The first group of each match. */
  static Stream<String> find(String regex, String text) {
    return Pattern.compile(regex).matcher(text).results().map(match -> match.group(1));
  }
}
