package dev.muster.worker.batch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.ledger.BatchTally;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

class AdaptiveBudgetTest {
  @Test
  void threeSamplesSetTwiceTheMedian() {
    assertThat(limit(5, 4, 5)).isEmpty();
    assertThat(limit(5, 3, 4, 5)).hasValue(8);
  }

  @Test
  void theLargestSuccessCountsAfterItHasLeftTheWindow() {
    assertThat(limit(40, 2, 2, 2)).hasValue(50);
  }

  @Test
  void aWideSpreadSetsNoLimit() {
    assertThat(limit(30, 2, 2, 2, 30)).isEmpty();
  }

  private static OptionalLong limit(int largest, Integer... recent) {
    return AdaptiveBudget.limit(
        BatchTally.newBuilder()
            .setTable("t")
            .setMostToolCalls(largest)
            .setRecentToolCalls(List.of(recent))
            .build());
  }
}
