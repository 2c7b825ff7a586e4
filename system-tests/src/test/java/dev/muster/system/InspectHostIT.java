package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** The first example, as the README runs it. */
@Tag("full")
class InspectHostIT {
  private static final Path EXAMPLE = MusterProcess.CHECKOUT.resolve("examples/inspect-host");

  @TempDir Path folder;

  @Test
  @EnabledOnOs(OS.LINUX)
  void showsEachMeasurementAndNoLogs() {
    Result run = MusterProcess.run(folder, "run", EXAMPLE, "--data", "data").expectExit(0);

    assertThat(run.out()).contains("SUCCEEDED");
    for (String check : new String[] {"disk", "memory", "load"}) {
      assertThat(run.out()).containsPattern(check + " .*(healthy|over its limit)");
    }
    assertThat(run.out() + run.err()).doesNotContain("WARN", "INFO", "SLF4J", "Exception");
  }

  @Test
  void aCheckThatCannotBeMadeIsAGap() {
    String tasks = Folders.read(EXAMPLE.resolve("task.yaml"));
    Folders.write(
        folder.resolve("task.yaml"), tasks.replace("check: disk,", "check: disk, path: /nowhere,"));

    JsonNode report =
        MusterProcess.run(
                folder,
                "run",
                ".",
                "--config",
                EXAMPLE.resolve("muster.yaml"),
                "--data",
                "data",
                "--json")
            .expectExit(3)
            .json()
            .getFirst();

    assertThat(report.path("status").asText()).isEqualTo("PARTIAL");
    assertThat(report.at("/gaps/0/what").asText()).isEqualTo("check=disk");
    assertThat(report.at("/gaps/0/why").asText()).contains("/nowhere");
  }
}
