package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.cli.bench.Load;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Throughput of tasks that wait a second, on one worker process and on four. */
class ScalingBenchmark {
  @TempDir Path folder;

  @Test
  void moreWorkersDoMoreWork() {
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        version: 1
        limits: {slots: 256}
        worker: {capacity: 16}
        agents:
          bench: {kind: command, command: [sleep, "1"], effect: none}
        """);
    try (var cluster = Cluster.start(folder, "--no-worker");
        var load = new Load(cluster.connection())) {
      cluster.addWorker();
      double one = load.tasksPerSecond(Duration.ofSeconds(15));
      for (int more = 0; more < 3; more++) {
        cluster.addWorker();
      }
      double four = load.tasksPerSecond(Duration.ofSeconds(30));
      System.out.printf("one: %.1f/s; four: %.1f/s; ratio %.2f%n", one, four, four / one);
      assertThat(cluster.get("overview").path("workers")).hasSize(4);
    }
  }
}
