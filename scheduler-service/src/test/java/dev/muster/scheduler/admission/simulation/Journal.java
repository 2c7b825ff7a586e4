package dev.muster.scheduler.admission.simulation;

import dev.muster.schemas.task.Usage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** What an agent will do for one task, and how far it has got. It outlives attempts. */
final class Journal {
  enum Action {
    SPEND,
    SPAWN,
    AWAIT_CHILDREN,
    EFFECT,
    APPROVED_EFFECT,
    LANE_CALL,
    SLEEP,
    FAIL_IN_PASSING,
    HANG
  }

  final List<Action> plan = new ArrayList<>();

  /** What each child holds of this task's budget, as far as this task knows. */
  final Map<String, Long> heldByChildren = new TreeMap<>();

  int next;
  int fencedAttempt;
  long tokens;
  long runningMs;

  Journal(Random random) {
    List<Action> choices =
        List.of(
            Action.SPEND,
            Action.SPEND,
            Action.SPEND,
            Action.SPAWN,
            Action.SPAWN,
            Action.EFFECT,
            Action.APPROVED_EFFECT,
            Action.LANE_CALL,
            Action.LANE_CALL,
            Action.SLEEP,
            Action.FAIL_IN_PASSING);
    for (int steps = random.nextInt(4); steps > 0; steps--) {
      plan.add(random.nextInt(40) == 0 ? Action.HANG : choices.get(random.nextInt(choices.size())));
    }
    if (plan.contains(Action.SPAWN) && random.nextInt(5) > 0) {
      plan.add(Action.AWAIT_CHILDREN);
      plan.add(Action.SPEND);
    }
  }

  long tokensTaken() {
    return tokens + heldByChildren.values().stream().mapToLong(Long::longValue).sum();
  }

  Usage usage() {
    return new Usage(tokens, 0L, 0L, 0L, 0L, 0L, 0L, Map.of(), 0L, runningMs);
  }
}
