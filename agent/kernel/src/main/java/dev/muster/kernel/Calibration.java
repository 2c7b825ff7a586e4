package dev.muster.kernel;

import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;

/** How a provider's counts of one agent's first prompts compare with the estimates of them. */
final class Calibration {
  /** No tokenizer counts less of an estimate. A server that does has dropped part of the prompt. */
  static final double LEAST_SCALE = 0.2;

  private static final int SAMPLES = 16;
  private static final double MARGIN = 1.1;

  private final Deque<Double> ratios = new ArrayDeque<>();

  synchronized void observe(long estimated, long counted) {
    if (counted >= LEAST_SCALE * estimated) {
      ratios.addLast((double) counted / estimated);
    }
    if (ratios.size() > SAMPLES) {
      ratios.removeFirst();
    }
  }

  /** The factor for the next task's estimate of its instructions and tools. */
  synchronized double scale() {
    return ratios.isEmpty() ? 1 : MARGIN * Collections.max(ratios);
  }
}
