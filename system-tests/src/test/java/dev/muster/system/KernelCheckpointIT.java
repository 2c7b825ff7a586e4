package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.models.Turn;
import dev.muster.schemas.journal.Checkpointed;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.topics.Topic;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class KernelCheckpointIT {
  private static final int PAYMENTS = 30;

  private static Turn turn(int n) {
    return switch (n - PAYMENTS) {
      case 1 -> Turn.say("[not done] No receipt.");
      case 2 -> ApprovedCalls.pay(1);
      case 3 -> Turn.say("Paid.");
      default -> ApprovedCalls.pay(n);
    };
  }

  @Test
  void aTaskGoesOnFromItsCheckpointAndAResumeStillKnowsTheCallsBeforeIt(@TempDir Path folder)
      throws InterruptedException {
    try (var task = new ApprovedCalls(folder, KernelCheckpointIT::turn)) {
      for (int i = 0; i < PAYMENTS; i++) {
        task.approve();
      }
      task.cluster.awaitReports("t", 1);
      assertThat(task.cluster.read(Topic.JOURNAL))
          .anyMatch(entry -> entry.getBody() instanceof Checkpointed);

      task.cluster.muster("resume", "t").expectExit(0);

      Patience.until("it has reported again", () -> task.cluster.reports("t").size() == 2);
      assertThat(task.cluster.reports("t"))
          .extracting(Report::getStatus)
          .containsExactly(Status.FAILED, Status.SUCCEEDED);
      assertThat(Folders.lines(folder.resolve("paid"))).hasSize(PAYMENTS);
      task.cluster.muster("replay", "t").expectExit(0);
    }
  }
}
