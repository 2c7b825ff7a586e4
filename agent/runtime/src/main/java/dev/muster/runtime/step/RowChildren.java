package dev.muster.runtime.step;

import dev.muster.api.Children;
import dev.muster.api.StepException;
import dev.muster.schemas.ledger.RowTry;
import dev.muster.schemas.task.TaskRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What only a batch does with its children. */
public interface RowChildren extends Children {
  /**
   * One try of a row.
   *
   * @param key names the row across batches
   * @param lastTry its last try that the batch knows of, which may be resumed in place of a new
   *     task
   */
  record Order(TaskRequest contract, String key, @Nullable RowTry lastTry) {}

  /**
   * Starts at most 200 rows of a batch: children whose reports the parent does not read, and of
   * which it keeps nothing in memory. Do not mix them with {@link #spawn}. Where a contract leaves
   * a limited budget open, each row gets the parent's total divided by the concurrency.
   *
   * @param concurrency how many of all the rows may be under way at once
   */
  void spawnRows(List<Order> rows, int concurrency);

  /**
   * Lets a row that ended in that generation carry on with a message. It then ends once more. One
   * that cannot is a {@link StepException}.
   */
  void resumeRow(String childId, int generation, String message);

  /**
   * Waits until this many rows have ended in all, or none is outstanding; returns how many have.
   */
  long awaitEnded(long count);

  /** Limits the tool calls of each child, running ones included, from its next step on. */
  void limitToolCalls(long limit);
}
