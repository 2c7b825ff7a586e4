package dev.muster.api;

import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A task's children. Each method is a journalled step, free of charge, and waiting parks the task.
 * A contract that cannot be met as written is a {@link StepException}, and then no child starts.
 *
 * <p>A child's contract is a {@link TaskRequest} whose id and run are ignored. It inherits the
 * parent's context, user and ledger, and gets only tools that the parent may use or grant. Where
 * the parent's budget has a limit that the contract leaves open, the children of one call and the
 * parent share what is left equally.
 */
public interface Children {
  /** The agents that this task may delegate to. */
  List<String> agents();

  /** Starts at most 200 children, and returns their ids in order. */
  List<String> spawn(List<TaskRequest> contracts);

  /**
   * Waits until no child is outstanding, and returns the reports that have not been returned yet.
   * Failure policies apply: {@code RETRY} tries a failed child once more, {@code ESCALATE} returns
   * early so that the parent can decide, {@code FAIL_FAST} stops the others, and {@code SKIP}, the
   * default, only hands over the report. Facts in the reports have ids that the parent can cite.
   */
  List<Report> awaitAll();

  /** Like {@link #awaitAll}, but returns once there is a report; empty if none is outstanding. */
  List<Report> awaitAny();

  /**
   * Starts an ended child's contract afresh, and returns the new child's id.
   *
   * @throws StepException if the child may have had an effect
   */
  String retry(String childId);

  /**
   * Lets an ended child carry on from its journal, with higher totals or a message if given.
   *
   * @throws StepException if it cannot be resumed, as when it was refused or its time is spent
   */
  void resume(String childId, @Nullable Budget budget, @Nullable String message);

  /** Stops a child, which still gives a report. */
  void stop(String childId);
}
