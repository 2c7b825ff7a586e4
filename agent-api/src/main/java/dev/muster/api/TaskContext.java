package dev.muster.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Turn;
import dev.muster.schemas.task.Usage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Everything that an agent can do. Use it only on the thread that called {@link Agent#run}. Steps
 * do not nest.
 *
 * <p>A method that has to wait for long parks the task: it unwinds the agent with an {@link Error},
 * which must not be caught, and the task holds no slot and no worker until it runs again.
 *
 * <p>Muster implements this interface, and later releases may add methods.
 */
public interface TaskContext {
  TaskRequest request();

  /** The request's input; a JSON null if it has none. */
  JsonNode input();

  /** Rises each time that the task is handed to a worker, after a wait too. */
  int attempt();

  /** Starts at 1, and rises each time that the task is resumed after it has ended. */
  int generation();

  /**
   * Runs the body and journals its result, unless the journal has one already. A crash can make the
   * body run again, so effects that must not repeat belong in a {@link Tool}. Counts as one step of
   * the budget.
   *
   * @param input what the step works on. A resumed run must give the same name and input, or the
   *     task fails: it never gets the result of other work.
   * @throws StepException if the body failed; a transient one is tried again first
   * @throws BudgetExhaustedException if no step is left
   */
  JsonNode step(String name, JsonNode input, Step.Body body);

  default JsonNode step(String name, Step.Body body) {
    return step(name, NullNode.getInstance(), body);
  }

  /** Like {@link #step}, but free of charge: for bookkeeping, such as reading the clock. */
  JsonNode record(String name, JsonNode input, Step.Body body);

  default JsonNode record(String name, Step.Body body) {
    return record(name, NullNode.getInstance(), body);
  }

  /**
   * Like {@link #step}, for a call that costs tokens or money. It starts only if its worst case
   * fits the budget, and that is journalled first. Each try stays charged with the worst case
   * unless the body tells the truth through {@link Step#used}.
   */
  JsonNode metered(String name, JsonNode input, Meter meter, Step.Body body);

  /**
   * Saves the agent's whole state. Later runs get it from {@link #restored} and must carry on from
   * this point, so that the steps before it are never read again.
   */
  void checkpoint(JsonNode state);

  /** The last checkpoint of an earlier run. */
  Optional<JsonNode> restored();

  /**
   * Declares that the rest of this run has an effect that no journal covers, as an opaque program
   * has. After an external one a lost worker ends the task with an unknown outcome, and it is not
   * run again. A local one ties the task to its workspace. Report without parking afterwards, or a
   * person has to say what came of it.
   *
   * @param lane a lane to hold until the run ends
   * @return the result that a person gave, if they found that an earlier run did have its effect
   */
  Optional<JsonNode> declareEffect(Effect effect, @Nullable String lane);

  Tools tools();

  Children children();

  Ledger ledger();

  Memories memories();

  /**
   * The earlier turns of the request's conversation, the oldest first: the latest 200, or as many
   * of them as make about a million characters. Like {@link #record}, the call is journalled.
   */
  List<Turn> turns();

  /** Takes the messages that people had sent by the end of the last step. */
  List<String> messages();

  /** Asks a person, and parks until there is a message. Takes and returns the oldest one. */
  String ask(String question);

  /** Parks for at least this long. */
  void sleep(Duration duration);

  /**
   * Saves what the task has so far, at most 64 KiB. It becomes the report if the agent gives none.
   */
  void progress(Progress progress);

  /** Whether the agent had been told, by the end of the last step, to report what it has. */
  boolean wrapUp();

  /**
   * Whether the task ended right after the last step, and a person or its parent then resumed it.
   * An agent that is about to report should go back to work instead. It is true once for each
   * resume.
   */
  boolean resumed();

  /** What the task itself has spent. It changes between runs, so branch on it only in a step. */
  Usage usage();

  /**
   * What the task may still spend, less its children's shares; null is no limit. It changes between
   * runs, so branch on it only in a step.
   */
  Allowance remaining();

  /**
   * Whether a fact may cite this id: a call or step of this task, or a child's fact that it read.
   */
  boolean hasEvidence(String id);

  ArtifactStore artifacts();

  /** For what the agent prints. It keeps nothing once the agent has read a sensitive result. */
  TaskLog log();

  /** The folder for local effects. */
  Path workspace();
}
