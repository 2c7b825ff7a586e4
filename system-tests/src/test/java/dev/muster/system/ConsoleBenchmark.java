package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/**
 * How long a run of 10,000 tasks takes to open, by the page's own clock: from the start of a fresh
 * navigation to the frame with the first rows, and to the frame in which the tree has every task.
 */
class ConsoleBenchmark {
  private static final int TASKS = 10_000;
  private static final int OPENINGS = 5;
  private static final String WATCH =
      """
      const all = arguments[0];
      return new Promise(resolve => {
        let first;
        const look = () => {
          if (document.querySelector("[role=treeitem]")) first ??= performance.now();
          if (document.querySelector(".tally")?.textContent !== all) requestAnimationFrame(look);
          else setTimeout(() => resolve(`${Math.round(first)}/${Math.round(performance.now())}`));
        };
        look();
      });
      """;

  @Test
  void openingALargeRun(@TempDir Path folder) throws IOException {
    Scripts.writeTo(folder);
    try (Browser browser = Browser.start();
        Cluster cluster = Cluster.start(folder)) {
      cluster.publish(
          IntStream.range(0, TASKS)
              .mapToObj(i -> Scripts.task("large", "large-" + i, "brief"))
              .toList());
      browser.open(cluster.server(), "runs/large");
      browser.await(".stat", "/ 10,000");
      measure("live", browser, cluster);

      cluster.muster("stop", "--run", "large").expectExit(0);
      cluster.awaitReports("large", TASKS);
      measure("ended", browser, cluster);
    }
  }

  private static void measure(String state, Browser browser, Cluster cluster) {
    List<Object> times = new ArrayList<>();
    for (int i = 0; i < OPENINGS; i++) {
      browser.open(cluster.server(), "runs/large");
      times.add(browser.script(WATCH, "10,000 tasks"));
    }
    browser.press("j", Keys.END);
    assertThat(browser.texts("#row-" + (TASKS - 1))).hasSize(1);
    System.out.printf("%s run, ms to first rows/all tasks: %s%n", state, times);
  }
}
