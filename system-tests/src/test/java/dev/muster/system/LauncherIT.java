package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The options that the script gives a JVM, which here only prints them. */
class LauncherIT {
  private static final String QUICK = "-XX:TieredStopAtLevel=1";
  private static final String FULL = "-XX:TieredStopAtLevel=4";

  @TempDir Path folder;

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

  private List<String> options(String command, int cores, String own) {
    Folders.write(folder.resolve("release"), "JAVA_VERSION=\"21.0.1\"\n");
    Folders.write(folder.resolve("bin/javac"), "#!/bin/sh\n");
    Folders.write(folder.resolve("bin/java"), "#!/bin/sh\nprintf '%s\\n' \"$@\"\n");
    Folders.write(folder.resolve("bin/nproc"), "#!/bin/sh\necho " + cores + "\n");
    String path = folder.resolve("bin") + ":" + System.getenv("PATH");
    var environment = Map.of("JAVA_HOME", folder.toString(), "PATH", path, "MUSTER_JAVA_OPTS", own);
    try (var process = MusterProcess.start(folder, environment, command)) {
      return process.awaitExit().expectExit(0).out().lines().toList();
    }
  }
}
