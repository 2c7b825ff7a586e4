package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/**
 * Where a task stood before a round, so that a wake-up need not replay the steps before it.
 *
 * @param surveyed what the toolkits added to the first message
 * @param parts the {@link SavedFields} of the kernel, and then of each toolkit
 */
record KernelCheckpoint(Setup setup, List<String> surveyed, List<JsonNode> parts) {
  /** A checkpoint holds a whole context, so it is not written to spare only a few steps. */
  static final int LEAST_STEPS = 50;
}
