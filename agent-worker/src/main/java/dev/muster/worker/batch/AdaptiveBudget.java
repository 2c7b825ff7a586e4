package dev.muster.worker.batch;

import dev.muster.schemas.ledger.BatchTally;
import java.util.List;
import java.util.OptionalLong;

/** Learns from a batch's successful rows how many tool calls a row needs. */
final class AdaptiveBudget {
  private static final int MIN_SAMPLES = 3;
  private static final double OVER_MEDIAN = 2;
  private static final double OVER_LARGEST = 1.25;
  private static final double WIDE_SPREAD = 4;
  private static final double HIGH_PERCENTILE = 0.9;

  private AdaptiveBudget() {}

  /** The limit on each row's tool calls; empty while the samples do not support one. */
  static OptionalLong limit(BatchTally tally) {
    List<Integer> sorted = tally.getRecentToolCalls().stream().sorted().toList();
    int count = sorted.size();
    if (count < MIN_SAMPLES) {
      return OptionalLong.empty();
    }
    double median = (sorted.get((count - 1) / 2) + (double) sorted.get(count / 2)) / 2;
    int high = sorted.get((int) Math.ceil(HIGH_PERCENTILE * count) - 1);
    if (high > WIDE_SPREAD * median) {
      return OptionalLong.empty();
    }
    // The largest success of the batch's whole life counts, so a run of easy rows starves no hard
    // one.
    return OptionalLong.of(
        (long) Math.ceil(Math.max(OVER_MEDIAN * median, OVER_LARGEST * tally.getMostToolCalls())));
  }
}
