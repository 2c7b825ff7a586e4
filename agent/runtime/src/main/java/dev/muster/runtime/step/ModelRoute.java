package dev.muster.runtime.step;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Meter;
import dev.muster.api.Step;

/** One of the models that a step may call. Its calls throw {@link ModelDown} in an outage. */
public interface ModelRoute {
  /** The same on every worker that has the same model. */
  String id();

  String name();

  Meter meter();

  /** Without one, the meter's cost of zero means only that the cost is not known. */
  boolean hasPrice();

  /**
   * Makes the step's call.
   *
   * @param answering to be run when a reply begins to arrive
   */
  JsonNode call(Step step, Runnable answering) throws InterruptedException;

  /** Makes the simplest call that there is, to see whether the model answers at all. */
  void ping(Step step) throws InterruptedException;
}
