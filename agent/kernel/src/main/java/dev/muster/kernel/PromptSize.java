package dev.muster.kernel;

import dev.muster.api.Prompt;
import dev.muster.api.TokenUsage;

/** The tokens of a conversation: what the provider last counted, and an estimate of the rest. */
final class PromptSize {
  private static final int MESSAGE_OVERHEAD = 8;

  /** Servers add their own instructions on how to call tools. */
  private static final int TEMPLATE_OVERHEAD = 200;

  private static final int USUAL_IMAGE_TOKENS = 1600;
  private static final int MOST_IMAGE_TOKENS = 4800;

  private final boolean calibrates;
  private final int openingImages;
  private final int firstEstimate;
  private int stable;
  private long estimated;
  private long measured;
  private int uncountedImages;
  private long lastCount;
  private boolean trusted;

  /** The scale applies to the prefix alone: a goal may be far denser than the last one. */
  PromptSize(String prefix, Prompt.User opening, double scale, boolean calibrates) {
    this.calibrates = calibrates;
    this.openingImages = opening.images().size();
    int images = openingImages * USUAL_IMAGE_TOKENS;
    this.firstEstimate = TokenEstimate.of(prefix + opening.text()) + TEMPLATE_OVERHEAD + images;
    int shared = TokenEstimate.of(prefix) + TEMPLATE_OVERHEAD;
    this.stable = firstEstimate - shared + (int) Math.ceil(shared * scale);
    restart();
  }

  void restart() {
    estimated = stable;
    measured = stable;
    uncountedImages = openingImages;
    lastCount = 0;
    trusted = calibrates;
  }

  void grow(String text, int images) {
    long tokens = TokenEstimate.of(text) + MESSAGE_OVERHEAD + (long) images * USUAL_IMAGE_TOKENS;
    estimated += tokens;
    measured += tokens;
    uncountedImages += images;
  }

  void growStable(int tokens) {
    if (tokens > 0) {
      stable += tokens;
      estimated += tokens;
      measured += tokens;
    }
  }

  /** Takes in a reply's usage. A count that fails to rise means that messages were dropped. */
  void counted(TokenUsage usage) {
    trusted &= usage.input() > lastCount && !isUndercount(usage);
    if (trusted && lastCount == 0) {
      stable = (int) Math.min(stable, usage.input());
    }
    lastCount = usage.input();
    measured = usage.total();
    uncountedImages = 0;
  }

  /** A server whose chat template has no place for tools leaves them out, and says nothing. */
  boolean isUndercount(TokenUsage usage) {
    return usage.input() < Calibration.LEAST_SCALE * firstEstimate;
  }

  /** The instructions, tools and goal, as estimated before any calibration. */
  int firstEstimate() {
    return firstEstimate;
  }

  /** The instructions, tools and goal. */
  int stable() {
    return stable;
  }

  /** The most that the next call's input should be charged. */
  long billable() {
    return measured + (long) uncountedImages * (MOST_IMAGE_TOKENS - USUAL_IMAGE_TOKENS);
  }

  /** The size to hold against the window. */
  long inWindow() {
    return trusted ? measured : Math.max(estimated, measured);
  }
}
