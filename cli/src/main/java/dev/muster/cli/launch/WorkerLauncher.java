package dev.muster.cli.launch;

import dev.muster.cli.stack.Stack;
import dev.muster.schemas.common.Spelling;
import dev.muster.worker.wiring.Worker;
import dev.muster.worker.wiring.WorkerSettings;
import java.util.Optional;

/** Starts a worker the same way, whether its stack is in this process or elsewhere. */
final class WorkerLauncher {
  static final String CONFIG_NAME = "muster.yaml";

  private WorkerLauncher() {}

  /** Returns once the scheduler has taken the worker. */
  static void start(WorkerSettings settings, Stack stack, Lifetime lifetime)
      throws InterruptedException {
    lifetime
        .add(Worker.start(settings, stack.connection(), stack.server(), stack.token()))
        .awaitJoined();
  }

  /** Names a limit on an agent that the worker lacks, which is most likely a misspelling. */
  static Optional<String> idleLimit(WorkerSettings worker) {
    return worker.configure().getLimits().getPerAgent().keySet().stream()
        .filter(agent -> !agent.equals("default") && !worker.agents().contains(agent))
        .findFirst()
        .map(agent -> "limits.per_agent: " + Spelling.unknown("agent", agent, worker.agents()));
  }
}
