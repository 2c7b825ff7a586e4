package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The options that the script gives a JVM, which here only prints them. */
class LauncherIT {
  private static final String QUICK = "-XX:TieredStopAtLevel=1";
  private static final String FULL = "-XX:TieredStopAtLevel=4";
  private static final Predicate<String> SAVED =
      Pattern.compile("-XX:(AOTCache|SharedArchiveFile)=").asPredicate();

  private Path folder;
  private String release = "25.0.1";

  @BeforeEach
  void useTheRealPathAsTheScriptDoes(@TempDir Path temporary) throws IOException {
    folder = temporary.toRealPath();
  }

  @Test
  void onlyAWholeStackOnFewCoresGoesWithoutTheOptimisingCompiler() {
    assertThat(options("dev", 2, "")).contains(QUICK);
    assertThat(options("dev", 4, "")).doesNotContain(QUICK);
    assertThat(options("serve", 2, "")).doesNotContain(QUICK);
  }

  @Test
  void theUsersOwnChoiceComesLastAndSoWins() {
    assertThat(options("dev", 2, FULL)).containsSubsequence(QUICK, FULL);
  }

  @ParameterizedTest
  @CsvSource({
    "serve, '', -XX:AOTCache=java-25.0.1-linked.jsa",
    "dev, -Xmx1g, -XX:AOTCache=java-25.0.1-linked.jsa",
    "worker, -Dhttp.proxyUser=me@example.org, -XX:AOTCache=java-25.0.1-linked.jsa",
    "worker, @options.txt, -XX:SharedArchiveFile=java-25.0.1.jsa",
    "ps, '', -XX:SharedArchiveFile=java-25.0.1.jsa",
    "serve, -javaagent:metrics.jar, -XX:SharedArchiveFile=java-25.0.1.jsa",
    "dev, -Xshare:off, -XX:SharedArchiveFile=java-25.0.1.jsa"
  })
  void longCommandsStartFromLinkedClassesUnlessTheUsersOptionsRuleThoseOut(
      String command, String own, String saved) {
    assertThat(options(command, 2, own)).filteredOn(SAVED).containsExactly(saved);
  }

  @Test
  void aTrainedStackKeepsTheOptimisingCompiler() {
    Folders.write(folder.resolve("java-25.0.1.aot"), "");

    assertThat(options("dev", 2, ""))
        .doesNotContain(QUICK)
        .filteredOn(SAVED)
        .containsExactly("-XX:AOTCache=java-25.0.1.aot");
    assertThat(options("dev", 2, "-XX:StartFlightRecording")).doesNotContain(QUICK);
  }

  @Test
  void anOlderJdkGetsItsOwnClassesAndNoOptionThatItLacks() {
    release = "21.0.5";

    assertThat(options("dev", 2, ""))
        .noneMatch(option -> option.contains("AOT") || option.contains("sun-misc"))
        .filteredOn(SAVED)
        .containsExactly("-XX:SharedArchiveFile=java-21.0.5.jsa");
  }

  /** Of an unpacked archive that has been warmed up, with paths relative to it. */
  private List<String> options(String command, int cores, String own) {
    Folders.write(folder.resolve("release"), "JAVA_VERSION=\"" + release + "\"\n");
    Folders.write(folder.resolve("bin/java"), "#!/bin/sh\nprintf '%s\\n' \"$@\"\n");
    Folders.write(folder.resolve("bin/nproc"), "#!/bin/sh\necho " + cores + "\n");
    List.of("lib/muster.jar", "java-25.0.1.jsa", "java-25.0.1-linked.jsa", "java-21.0.5.jsa")
        .forEach(name -> Folders.write(folder.resolve(name), ""));
    Path script = Folders.write(folder.resolve("muster"), Folders.read(Fleet.CURRENT));
    String path = folder.resolve("bin") + ":" + System.getenv("PATH");
    var environment = Map.of("JAVA_HOME", folder.toString(), "PATH", path, "MUSTER_JAVA_OPTS", own);
    try (var process =
        MusterProcess.launch(command, folder, environment, List.of(script.toString(), command))) {
      return process.awaitExit().expectExit(0).out().replace(folder + "/", "").lines().toList();
    }
  }
}
