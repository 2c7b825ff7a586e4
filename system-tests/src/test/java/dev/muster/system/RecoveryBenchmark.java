package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.cli.bench.Load;
import dev.muster.schemas.topics.Topic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Times from {@code kill -9} of the scheduler to the report of a task that is published then. */
class RecoveryBenchmark {
  private static final int ROUNDS = 3;

  @TempDir Path folder;

  @Test
  void workResumesAfterARestartAndByStandby() {
    Folders.write(folder.resolve("muster.yaml"), Load.CONFIG);
    try (Fleet fleet = Fleet.start(folder, 1)) {
      // As users start them, without the options that speed tests up.
      fleet.use(role -> List.of(), Map.of("MUSTER_JAVA_OPTS", ""));
      fleet.applyTopics();
      Node first = fleet.serve("first", "scheduler", "--standbys", 1);
      fleet.serve("gateway", "gateway journal");
      fleet.worker("worker");
      fleet.awaitReady().muster("limits", "apply", folder.resolve("muster.yaml")).expectExit(0);
      try (var load = new Load(fleet.connection())) {
        load.tasksPerSecond(Duration.ofSeconds(10));
        for (int round = 0; round < ROUNDS; round++) {
          first.kill().start();
          System.out.printf("restart: %d ms%n", load.latency().toMillis());
          first.awaitReady();
        }
        List<Node> pair = List.of(first, fleet.serve("second", "scheduler", "--standbys", 1));
        for (int round = 0; round < ROUNDS; round++) {
          fleet.awaitReady();
          load.tasksPerSecond(Duration.ofSeconds(5));
          Node active = pair.stream().filter(Node::schedules).findFirst().orElseThrow().kill();
          System.out.printf("standby: %d ms%n", load.latency().toMillis());
          active.start();
        }
        assertThat(fleet.read(Topic.REPORTS)).hasSize((int) load.tasks());
      }
    }
  }
}
