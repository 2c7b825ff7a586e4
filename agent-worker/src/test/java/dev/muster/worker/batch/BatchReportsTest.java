package dev.muster.worker.batch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class BatchReportsTest {
  @Test
  void runningRowsAgainIsAdvisedOnlyIfEveryOutcomeIsKnown() {
    assertThat(BatchReports.next("prices", 0, List.of())).contains("reuse: true");
    assertThat(BatchReports.next("prices", 0, List.of("b.5-1")))
        .contains("Reconcile each row")
        .endsWith("muster why b.5-1")
        .doesNotContain("reuse: true");
  }
}
