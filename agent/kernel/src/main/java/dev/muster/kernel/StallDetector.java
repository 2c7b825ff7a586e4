package dev.muster.kernel;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Prompt;
import dev.muster.runtime.step.CallFingerprint;
import dev.muster.schemas.task.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Notices a model that repeats itself or gets nowhere. */
final class StallDetector {
  /** The counts at which a task halts. */
  record Thresholds(Integer repeats, Integer idleRounds, Integer failedVerifications) {

    Thresholds {
      repeats = requireNonNullElse(repeats, 3);
      idleRounds = requireNonNullElse(idleRounds, 2);
      failedVerifications = requireNonNullElse(failedVerifications, 2);
      if (repeats < 2 || idleRounds < 1 || failedVerifications < 1) {
        throw new IllegalArgumentException(
            "repeats is at least 2; idle_rounds and failed_verifications are at least 1");
      }
    }
  }

  private final Thresholds thresholds;
  private final UnaryOperator<String> stateFor;
  private final Map<String, Integer> calls = new HashMap<>();
  private final List<String> idle = new ArrayList<>();

  StallDetector(Thresholds thresholds, UnaryOperator<String> stateFor) {
    this.stateFor = stateFor;
    this.thresholds = thresholds;
  }

  static String fingerprint(Prompt.Function tool, JsonNode arguments) {
    return CallFingerprint.of(tool.name(), tool.input(), arguments);
  }

  /** Counts a call in the task's present state, and says whether it is one too many. */
  boolean isLoop(String fingerprint) {
    return calls.merge(fingerprint + stateFor.apply(fingerprint), 1, Integer::sum)
        >= thresholds.repeats();
  }

  Optional<Halt> afterRound(boolean news, String modelStep) {
    if (news) {
      idle.clear();
      return Optional.empty();
    }
    idle.add(modelStep);
    return idle.size() < thresholds.idleRounds()
        ? Optional.empty()
        : Optional.of(
            new Halt(
                Reason.NO_PROGRESS,
                idle.size() + " rounds gave no new finding or tool result",
                List.copyOf(idle)));
  }

  void reset() {
    calls.clear();
    idle.clear();
  }
}
