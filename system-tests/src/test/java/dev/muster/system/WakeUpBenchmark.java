package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.models.Turn;
import dev.muster.schemas.task.Status;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Times each wake-up of one model task, from the approval of a call to the model's next request.
 */
class WakeUpBenchmark {
  private static final int WAITS = Integer.getInteger("waits", 1000);

  @Test
  void aTaskThatWaitsAgainAndAgain(@TempDir Path folder) throws InterruptedException {
    try (var task =
        new ApprovedCalls(folder, n -> n <= WAITS ? ApprovedCalls.pay(n) : Turn.say("Paid."))) {
      long[] millis = new long[WAITS / 10];
      for (int done = 0; done < WAITS; done += millis.length) {
        for (int i = 0; i < millis.length; i++) {
          millis[i] = task.approve().toMillis();
        }
        Arrays.sort(millis);
        System.out.printf(
            "Wake-ups %d to %d: p50 %d ms%n",
            done + 1, done + millis.length, millis[millis.length / 2]);
      }
      assertThat(task.cluster.awaitReports("t", 1).getFirst().getStatus())
          .isEqualTo(Status.SUCCEEDED);
    }
  }
}
