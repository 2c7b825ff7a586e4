package dev.muster.runtime.step;

import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Join;

/** Stands between a worker's attempts and its stack, as a backtest does. */
public interface WorkerIsolation {
  WorkerIsolation NONE = new WorkerIsolation() {};

  /** What the scheduler is told of the worker. */
  default Join offer(Join own) {
    return own;
  }

  /** What the attempt is told of its task. */
  default Dispatch dispatch(Dispatch sent) {
    return sent;
  }

  default Backend backend(Dispatch sent, Backend stack) {
    return stack;
  }

  default Substitutes substitutes(Dispatch task) {
    return Substitutes.NONE;
  }
}
