package dev.muster.cli.distribution;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DistributionCheckTest {
  private static final String PROGRAM =
      "class Own implements Lib.Face { void work() { Lib.Face face = Lib.make(); face.run(); } }";
  private static final String LIBRARY =
      """
      class Lib {
        interface Face { default void run() {} }
        static Face make() { return new Used(); }
        static class Used implements Face { public void run() { Runnable later = () -> Deep.go(1); } }
        static class Idle implements Face { public void run() { Deep.idle(); } }
      }""";
  private static final String DEEP =
      "class Deep { static void go(int n) {} static void idle() {} }";

  @TempDir Path folder;

  @Test
  void aLibraryThatShipsInAnotherVersionIsNamed() throws IOException {
    write(
        "cli/list",
        "   dev.muster:worker:jar:1:compile\n   a:same:jar:1:compile\n   a:sdk:jar:0.17:runtime");
    write(
        "worker/list",
        "Resolved:\n   a:same:jar:1:compile\n   a:sdk:jar:2.2:compile -- module sdk");
    assertThat(DistributionCheck.versionProblems(folder, Path.of("list")))
        .containsExactly("worker is compiled against a:sdk:jar 2.2, and ships with 0.17");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          class Deep { static void go(long n) {} }        | uses Deep.go(I)V, which shipped.jar lacks
          class Deep { void go(int n) {} }                | uses Deep.go(I)V, which shipped.jar declares otherwise
          class Deep { private static void go(int n) {} } | uses Deep.go(I)V, which shipped.jar declares otherwise
          class Other {}                                  | uses Deep, which no jar has
          """)
  void aFaultInLibraryCodeThatIsReachedIsFound(String deep, String problem) throws IOException {
    assertThat(problems(deep, "")).containsExactly("built.jar: Lib$Used " + problem);
  }

  @Test
  void aMethodThatANewerInterfaceDemandsIsMissed() throws IOException {
    String newer =
        "class Lib { interface Face { void run(); } static Face make() { return null; } }";
    assertThat(problems(newer, "")).containsExactly("built.jar: Own does not implement run()V");
  }

  @Test
  void codeThatIsNotReachedNeedNotLink() throws IOException {
    assertThat(problems("class Deep { static void go(int n) {} }", "")).isEmpty();
  }

  @Test
  void aClassThatIsDeclaredOptionalMayBeAbsent() throws IOException {
    assertThat(problems("class Other {}", "Lib Deep")).isEmpty();
  }

  /** Compiles the program with both libraries, and ships {@code shipped} in place of the second. */
  private Set<String> problems(String shipped, String optional) throws IOException {
    compile("built", PROGRAM + LIBRARY + DEEP);
    Files.delete(folder.resolve("built/Deep.class"));
    compile("shipped", shipped);
    try (var jars = new Jars(List.of(jar("shipped"), jar("built")))) {
      return Linkage.problems(jars, "Own", DistributionCheck.optional(List.of(optional)));
    }
  }

  private void compile(String name, String source) throws IOException {
    run("javac", write(name + "/Source.java", source).toString());
  }

  private Path jar(String name) {
    Path jar = folder.resolve(name + ".jar");
    run("jar", "cf", jar.toString(), "-C", folder.resolve(name).toString(), ".");
    return jar;
  }

  private Path write(String name, String text) throws IOException {
    Files.createDirectories(folder.resolve(name).getParent());
    return Files.writeString(folder.resolve(name), text);
  }

  private static void run(String tool, String... args) {
    assertThat(ToolProvider.findFirst(tool).orElseThrow().run(System.out, System.err, args))
        .isZero();
  }
}
