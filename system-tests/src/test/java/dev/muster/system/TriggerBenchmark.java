package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.cli.bench.Load;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.trigger.TriggerPause;
import dev.muster.schemas.trigger.TriggerProgress;
import dev.muster.trigger.state.TriggerStates;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A trigger does the work of {@code muster bench} from topic to topic, out of a large backlog. Both
 * run with the launcher's own settings for the JVM.
 */
class TriggerBenchmark {
  private static final int RECORDS = Integer.getInteger("trigger.records", 1_000_000);
  private static final Duration WATCH =
      Duration.ofSeconds(Integer.getInteger("trigger.seconds", 120));
  private static final Duration WARM_UP = Duration.ofSeconds(10);
  private static final Duration MEASURED = Duration.ofSeconds(15);
  private static final int KEYS = 10_000;
  private static final int HEAP_SAMPLES = 4;
  private static final Map<String, String> UNTUNED = Map.of("MUSTER_JAVA_OPTS", "");

  @Test
  void rateAndMemory(@TempDir Path folder) throws IOException {
    double bench;
    try (var process = MusterProcess.start(folder, UNTUNED, "bench", "--json")) {
      bench =
          PlainJson.parse(process.awaitExit().expectExit(0).out())
              .get("tasks_per_second")
              .asDouble();
    }
    Folders.write(
        folder.resolve("muster.yaml"),
        Load.CONFIG
            + "triggers: {t: {topic: in, task: {agent: bench, goal: g}, to: {topic: out}}}");
    try (Cluster cluster = Cluster.start(folder, UNTUNED);
        var topics = new UserTopics(cluster.connection());
        var states = new TriggerStates(cluster.connection(), topics.admin)) {
      states.put("t", new TriggerPause(true));
      String value = '"' + "x".repeat(300) + '"';
      topics.write(
          IntStream.range(0, RECORDS)
              .mapToObj(n -> UserTopics.record("in", "k" + n % KEYS, value)));
      states.put("t", new TriggerPause(false));

      long before = deliveredAfter(states, WARM_UP);
      long began = System.nanoTime();
      double rate = (deliveredAfter(states, MEASURED) - before) * 1e9 / (System.nanoTime() - began);
      System.out.printf(
          Locale.ROOT,
          "trigger: %.0f a second; bench: %.0f; %.0f%%%n",
          rate,
          bench,
          100 * rate / bench);
      for (int sample = 0; sample < HEAP_SAMPLES; sample++) {
        long delivered = deliveredAfter(states, WATCH.dividedBy(HEAP_SAMPLES));
        System.out.printf(
            Locale.ROOT,
            "%d of %d delivered: %.0f MB of live heap%n",
            delivered,
            RECORDS,
            cluster.dev().liveHeapMegabytes());
      }
      TriggerProgress end = states.awaitProgress("t");
      assertThat(end.getSucceeded()).isPositive();
      assertThat(end.getFailed()).isZero();
    }
  }

  /** Waits for so long, or until the backlog is gone. */
  private static long deliveredAfter(TriggerStates states, Duration time) {
    states.await(() -> delivered(states) == RECORDS, time);
    return delivered(states);
  }

  private static long delivered(TriggerStates states) {
    TriggerProgress progress = states.awaitProgress("t");
    assertThat(progress.getPending()).isLessThanOrEqualTo(1_000);
    return progress.getAccepted() - progress.getPending();
  }
}
