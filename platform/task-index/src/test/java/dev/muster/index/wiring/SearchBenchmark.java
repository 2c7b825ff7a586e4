package dev.muster.index.wiring;

import static dev.muster.index.projection.History.request;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.index.projection.IndexedHistory;
import dev.muster.index.store.CostTotals;
import dev.muster.index.store.TaskFilter;
import dev.muster.index.store.TimeSpan;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Searches of a large index, each from its parameters to the JSON of a page of 100 with the count
 * of all matches. Before each, a task ends and the index is refreshed, as on a busy stack.
 */
class SearchBenchmark {
  private static final int TASKS = Integer.getInteger("search.tasks", 1_000_000);
  private static final int SEARCHES = 500;
  private static final int STEP_MS = 2_500;

  private final Random random = new Random(1);

  @Test
  void searchingManyTasks(@TempDir Path folder) throws IOException {
    try (var history = new IndexedHistory(folder)) {
      long firstMs = history.nowMs;
      long began = System.nanoTime();
      for (int task = 1; task <= TASKS; task++) {
        work(history, task);
        if (task % 10_000 == 0 || task == TASKS) {
          history.store.commit(Map.of());
        }
      }
      System.out.printf(
          "%,d tasks indexed in %.0f s, in %,d bytes%n",
          TASKS, millisSince(began) / 1_000, size(folder));

      List<Double> times = new ArrayList<>();
      for (int search = 1; search <= SEARCHES; search++) {
        work(history, TASKS + search);
        Map<String, String> query = query(search, firstMs);
        began = System.nanoTime();
        history.store.refresh();
        TaskFilter filter =
            FilterParameters.filter(name -> Stream.ofNullable(query.get(name)).toList());
        String page = PlainJson.toText(history.store.search(all -> all.tasks(filter, null, 100)));
        times.add(millisSince(began));
        assertThat(page).contains("\"total\"");
      }
      times.sort(null);
      System.out.printf(
          "search: p50 %.0f ms, p95 %.0f ms, slowest %.0f ms%n",
          times.get(SEARCHES / 2), times.get(SEARCHES * 95 / 100), times.getLast());
      var failures =
          timed("failures", () -> history.store.search(all -> all.failures(new TaskFilter(), 20)));
      assertThat(failures.getCauses()).isEqualTo(3);
      var totals = new CostTotals("agent", TimeSpan.ALWAYS, true);
      var costs = timed("costs", () -> history.store.search(all -> all.costs(totals)));
      assertThat(costs).hasSize(20);
    }
  }

  private void work(IndexedHistory history, int number) {
    String id = "task-" + number;
    history.nowMs += STEP_MS;
    history.submit(
        request(id, "agent-" + random.nextInt(20))
            .setRunId("run-" + number / 100)
            .setUser("user-" + random.nextInt(10_000))
            .setKey("key-" + random.nextInt(50_000))
            .setLabels(Map.of("team", "team-" + random.nextInt(8)))
            .setGoal(words(12)));
    history.start(id, 0);
    history.call(id, 1, "model", 0, 100 + random.nextInt(900));
    if (random.nextInt(10) == 0) {
      history.fail(
          id, List.of("no row ", "timed out on ", "bad price in ").get(number % 3) + number);
    } else {
      history.succeed(id, words(20));
    }
    history.drop(id);
  }

  private Map<String, String> query(int number, long firstMs) {
    String agent = "agent-" + random.nextInt(20);
    String time =
        Instant.ofEpochMilli(firstMs + random.nextLong((long) TASKS * STEP_MS)).toString();
    return switch (number % 10) {
      case 0 -> Map.of();
      case 1 -> Map.of("status", "FAILED", "agent", agent, "since", time);
      case 2 -> Map.of("status", "SUCCEEDED", "until", time);
      case 3 -> Map.of("text", words(1));
      case 4 -> Map.of("text", words(2), "state", "ENDED");
      case 5 -> Map.of("user", "user-" + random.nextInt(10_000));
      case 6 -> Map.of("label", "team=team-" + random.nextInt(8), "reason", "ERROR");
      case 7 -> Map.of("run", "run-" + random.nextInt(1 + TASKS / 100));
      case 8 -> Map.of("key", "key-" + random.nextInt(50_000));
      default -> Map.of("agent", agent);
    };
  }

  /** From 20,000 words, of which a few are very common, as in prose. */
  private String words(int count) {
    return random
        .doubles(count)
        .mapToObj(share -> "w" + (int) Math.pow(20_000, share))
        .collect(Collectors.joining(" "));
  }

  private static <T> T timed(String what, Supplier<T> work) {
    long began = System.nanoTime();
    T result = work.get();
    System.out.printf("%s of all tasks: %.0f ms%n", what, millisSince(began));
    return result;
  }

  private static double millisSince(long nanos) {
    return (System.nanoTime() - nanos) / 1e6;
  }

  private static long size(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.mapToLong(file -> file.toFile().length()).sum();
    }
  }
}
