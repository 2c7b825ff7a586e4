package dev.muster.kernel.check;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.muster.runtime.process.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Git itself says which files count. */
class SnapshotTest {
  private static final List<String> FILES =
      List.of(
          "a.log",
          "keep.log",
          "b.txt",
          "#c",
          "d e",
          "build/a.txt",
          "src/build",
          "src/a.log",
          "src/B1.txt",
          "src/deep/b.txt",
          "src/deep/build/keep.log",
          "docs/src/b.txt");
  private static final List<String> RULES =
      List.of(
          "*.log",
          "!keep.log",
          "/b.txt",
          "b.txt  ",
          "#c",
          "\\#c",
          "d\\ e",
          "build/",
          "build",
          "!build/",
          "src/*.txt",
          "src/**",
          "**/deep",
          "src/**/b.txt",
          "?.*",
          "[a-b].txt",
          "[!a].*",
          "[[:upper:]][[:digit:]]*",
          "!*/",
          "deep/*",
          "!b.*",
          "*u*l*",
          "[");

  @TempDir Path repository;

  @BeforeEach
  void layOut() throws Exception {
    assumeTrue(new Program(List.of("git"), repository, Map.of()).problem().isEmpty());
    git(repository, "init", "-q");
    for (String file : FILES) {
      put(file, "text");
    }
  }

  @Test
  void itHoldsTheFilesThatGitSees() throws Exception {
    git(repository, "add", "src/a.log", "build/a.txt");
    var random = new Random(11);
    for (int round = 0; round < 60; round++) {
      var shown = new StringBuilder();
      for (String file : List.of(".gitignore", "src/.gitignore", ".git/info/exclude")) {
        String rules =
            random
                .ints(3, 0, RULES.size())
                .mapToObj(RULES::get)
                .collect(Collectors.joining("\r\n"));
        put(file, rules);
        shown.append(file).append(": ").append(rules.lines().toList());
      }
      String listed =
          git(repository, "-c", "core.excludesFile=", "ls-files", "-zco", "--exclude-standard");

      assertThat(Snapshot.of(repository).files().keySet())
          .as("%s", shown)
          .filteredOn(FILES::contains)
          .containsExactlyInAnyOrderElementsOf(
              Stream.of(listed.split("\0")).filter(FILES::contains).toList());
    }
  }

  @Test
  void theRulesOfTheRepositoryAroundApplyUnlessTheyCoverTheWholeWorkspace() throws IOException {
    put(".gitignore", "*.log\n/src/deep/\n");
    assertThat(Snapshot.of(repository.resolve("src")).files()).containsOnlyKeys("build", "B1.txt");
    put(".gitignore", "src/*\n");
    assertThat(Snapshot.of(repository.resolve("src")).files()).hasSize(5);
  }

  private void put(String path, String content) throws IOException {
    Files.createDirectories(repository.resolve(path).getParent());
    Files.writeString(repository.resolve(path), content);
  }

  private static String git(Path folder, String... arguments) throws Exception {
    List<String> command = Stream.concat(Stream.of("git"), Stream.of(arguments)).toList();
    return new Program(command, folder, Map.of())
        .run(new byte[0], Duration.ofMinutes(1), 1 << 20)
        .stdout();
  }
}
