package dev.muster.cli.launch;

import dev.muster.cli.stack.Stack;
import dev.muster.worker.wiring.Worker;
import dev.muster.worker.wiring.WorkerSettings;

/** Starts a worker the same way, whether its stack is in this process or elsewhere. */
final class Workers {
  static final String CONFIG_NAME = "muster.yaml";

  private Workers() {}

  /** Returns once the scheduler has taken the worker. */
  static void start(WorkerSettings settings, Stack stack, Lifetime lifetime)
      throws InterruptedException {
    lifetime
        .add(Worker.start(settings, stack.connection(), stack.server(), stack.token()))
        .awaitJoined();
  }
}
