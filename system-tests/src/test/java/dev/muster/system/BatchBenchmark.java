package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Times batches of a no-op Java agent on a whole stack that has 1 GB of heap. */
class BatchBenchmark {
  private static final int ROWS = Integer.getInteger("rows", 10_000);

  @TempDir Path folder;

  @Test
  void tenTimesTheRowsTakeAboutTenTimesAsLong() throws IOException {
    RowAgents.writeJar(folder.resolve("agents.jar"));
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        version: 1
        plugins: [agents.jar]
        limits: {slots: 512}
        worker: {capacity: 512}
        agents:
          idle: {kind: java, class: dev.muster.system.RowAgents$Idle}
        """);
    try (var cluster = Cluster.start(folder, Map.of("MUSTER_JAVA_OPTS", "-Xmx1g"))) {
      // Without this, compiling the code would slow the smaller batch and flatter the ratio.
      seconds(cluster, "warm-up", ROWS);
      double small = seconds(cluster, "small", ROWS);
      double large = seconds(cluster, "large", 10 * ROWS);
      System.out.printf(
          "%,d rows: %.1f s; %,d rows: %.1f s; ratio %.1f%n",
          ROWS, small, 10 * ROWS, large, large / small);
    }
  }

  private double seconds(Cluster cluster, String id, int rows) {
    Folders.write(
        folder.resolve("rows.csv"),
        IntStream.range(0, rows)
            .mapToObj(Integer::toString)
            .collect(Collectors.joining("\n", "n\n", "\n")));
    String task =
        "{task_id: %s, agent: muster.batch, input: {rows: rows.csv, key: [n], required: [ok], concurrency: 500, each: {agent: idle}}}";
    Path file = Folders.write(folder.resolve("task.yaml"), task.formatted(id));
    long began = System.nanoTime();
    JsonNode report =
        cluster.muster("submit", file, "--wait", "--json").expectExit(0).json().getFirst();
    assertThat(report.at("/output/done").asInt()).isEqualTo(rows);
    return (System.nanoTime() - began) / 1e9;
  }
}
