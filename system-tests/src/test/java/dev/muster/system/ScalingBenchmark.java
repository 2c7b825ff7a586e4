package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.cli.bench.Load;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Throughput of tasks that wait a second, on one worker process and on four. */
class ScalingBenchmark {
  private static final Duration WARM_UP = Duration.ofSeconds(1);
  private static final Duration MEASURED = Duration.ofSeconds(20);

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{kind: java, class: dev.muster.system.RowAgents$Sleepy}",
        "{kind: command, command: [sleep, '1'], effect: none}"
      })
  void moreWorkersDoMoreWork(String agent) throws IOException {
    PluginJar.write(folder.resolve("agents.jar"), RowAgents.class);
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        version: 1
        limits: {slots: 256}
        worker: {capacity: 16}
        plugins: [agents.jar]
        agents:
          bench: %s
        """
            .formatted(agent));
    try (var cluster = Cluster.start(folder, "--no-worker");
        var load = new Load(cluster.connection())) {
      cluster.addWorker();
      double one = measure(load);
      for (int more = 0; more < 3; more++) {
        cluster.addWorker();
      }
      double four = measure(load);

      System.out.printf("%s: one %.1f/s; four %.1f/s; ratio %.2f%n", agent, one, four, four / one);
      assertThat(cluster.get("overview").path("workers")).hasSize(4);
    }
  }

  /** Each run goes on until its last task has ended, so the warm-up is at least 256 tasks. */
  private static double measure(Load load) {
    load.tasksPerSecond(WARM_UP);
    return load.tasksPerSecond(MEASURED);
  }
}
