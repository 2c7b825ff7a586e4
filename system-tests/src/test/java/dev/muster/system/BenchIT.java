package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.bench.Load;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class BenchIT {
  @TempDir Path folder;

  @Test
  void printsItsFiguresAndLeavesNothingBehind() {
    JsonNode figures =
        MusterProcess.run(folder, "bench", "--duration", "1s", "--data", folder, "--json")
            .expectExit(0)
            .json()
            .getFirst();

    assertThat(figures.path("tasks").asInt()).isGreaterThan(2 * Load.IN_FLIGHT);
    assertThat(figures.path("tasks_per_second").asInt()).isPositive();
    assertThat(figures.path("p50_ms").asDouble())
        .isPositive()
        .isLessThanOrEqualTo(figures.path("p99_ms").asDouble());
    assertThat(folder).isEmptyDirectory();
  }
}
