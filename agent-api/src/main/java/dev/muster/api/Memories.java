package dev.muster.api;

import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryKind;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.memory.Recalled;
import dev.muster.schemas.memory.ScopeLevel;
import java.util.List;

/**
 * What the task's user has had remembered. Each call is a journalled step, free of charge, so a
 * rerun gets the answers that it got before: recall again after a wait to see what has changed.
 *
 * <p>The runtime says who is writing and where. A root task is its run's lead. Any other task can
 * only propose candidates, and only for its own run.
 */
public interface Memories {
  /** At most {@code top} active memories that bear on the query, within that many tokens. */
  Recalled recall(String query, int top, int tokens);

  /**
   * Reads evidence that a recalled memory names.
   *
   * @throws StepException if there is none with that id
   */
  Evidence evidence(String id);

  /**
   * Offers something for next time. It becomes a candidate, unless it is word for word a message
   * that a person sent to this root task: that is their own statement. A refusal is a result.
   *
   * @param reach how far it should apply; a child's proposal stays in its run whatever this says
   * @param evidence ids of this task's steps and tool calls that show it
   */
  MemoryResult propose(String text, MemoryKind kind, ScopeLevel reach, List<String> evidence);

  /** The first hundred candidates of this run, for its lead. */
  List<Memory> candidates();

  /** Makes a candidate active, if this task is a lead and there is independent evidence. */
  MemoryResult confirm(String id, ScopeLevel reach, List<String> evidence);

  /** Says which memories of a recall were used, and which were wrong. It affects ranking only. */
  void feedback(String traceId, List<String> adopted, List<String> corrected);
}
