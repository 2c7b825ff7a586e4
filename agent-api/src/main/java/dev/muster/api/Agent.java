package dev.muster.api;

/**
 * Does one kind of task. One instance serves many tasks at once.
 *
 * <p>After a crash or a wait, {@link #run} starts again from the top, and each finished step
 * returns its recorded result without running. So everything that reads or changes the world, the
 * clock included, belongs in a step or a tool call, and the code between them must be
 * deterministic.
 */
@FunctionalInterface
public interface Agent {
  /** Works on the task. An exception fails it; a {@link StepException} says with which class. */
  Outcome run(TaskContext context) throws Exception;
}
