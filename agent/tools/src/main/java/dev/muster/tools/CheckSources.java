package dev.muster.tools;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Files that judge an agent although its check does not name them: tests, and what tells a runner
 * to run them. A check loads the work too, so only their usual names tell the two apart.
 */
final class CheckSources {
  private static final Pattern RUNS_TESTS = Pattern.compile("test|spec\\b|jest|mocha|tox\\b");
  private static final Pattern TEST_FILE =
      Pattern.compile(
          "(test_.*|.*[._](test|spec)|tests?|conftest)\\.(py|sh|go|rb|[cm]?[jt]sx?)"
              + "|.*(Tests?|IT)\\.(java|kt)|(pytest|tox)\\.ini");
  private static final Pattern RUNS_MAKE = Pattern.compile("(?m)^[^#\n]*\\bmake\\b");
  private static final Pattern RUNS_NPM = Pattern.compile("\\b(p?npm|yarn)\\b");
  private static final Set<String> NOT_OWN = Set.of("node_modules", "site-packages");
  private static final int SCRIPT_BYTES = 64 * 1024;

  private CheckSources() {}

  static boolean isTest(Path file) {
    return TEST_FILE.matcher(String.valueOf(file.getFileName())).matches();
  }

  /** Those of a check that runs in {@code folder}, going by its command and the scripts in it. */
  static List<Path> of(List<String> command, Collection<Path> named, Path folder, Path workspace) {
    var text = new StringBuilder(String.join(" ", command));
    named.forEach(file -> text.append('\n').append(script(file)));
    List<Path> sources = new ArrayList<>();
    if (RUNS_MAKE.matcher(text).find()) {
      List.of("GNUmakefile", "makefile", "Makefile").forEach(n -> sources.add(folder.resolve(n)));
    }
    if (RUNS_NPM.matcher(text).find()) {
      sources.add(folder.resolve("package.json"));
    }
    if (!sources.isEmpty() || RUNS_TESTS.matcher(text).find()) {
      addTests(workspace, sources);
    }
    return sources;
  }

  private static void addTests(Path path, List<Path> tests) {
    File[] entries = path.toFile().listFiles();
    if (entries == null) {
      if (isTest(path)) {
        tests.add(path);
      }
      return;
    }
    for (File entry : entries) {
      String name = entry.getName();
      if (!name.startsWith(".")
          && !NOT_OWN.contains(name)
          && !Files.isSymbolicLink(entry.toPath())) {
        addTests(entry.toPath(), tests);
      }
    }
  }

  /** Empty for a compiled program, and for one that is missing. */
  private static String script(Path file) {
    try (InputStream content = Files.newInputStream(file)) {
      String start = new String(content.readNBytes(SCRIPT_BYTES), ISO_8859_1);
      return start.indexOf(0) < 0 ? start : "";
    } catch (IOException e) {
      return "";
    }
  }
}
