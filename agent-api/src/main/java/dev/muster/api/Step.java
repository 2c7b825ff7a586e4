package dev.muster.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.task.Usage;

/** What the body of a running step or tool call knows. */
public interface Step {
  /** The work of one step. It is interrupted when the task is killed. */
  @FunctionalInterface
  interface Body {
    JsonNode run(Step step) throws Exception;
  }

  /** What a piece of a model's reply is. */
  enum Piece {
    TEXT,
    /** A tool call begins, and the text is the tool's name. */
    CALL,
    /** More of the arguments of the call that began last. */
    ARGUMENTS
  }

  /** The step's place in its task, from 1. */
  int number();

  /** What a fact cites to rest on this step: {@code <task id>#<number>}. */
  String evidenceId();

  /** The same each time that this step of this task runs, and different for every other. */
  String idempotencyKey();

  /** Which attempt at the task this is. */
  int attempt();

  /** Runs the action, on another thread, if the task is told to wrap up before this step ends. */
  void onWrapUp(Runnable action);

  /**
   * Replaces a metered try's worst case with its true tokens and cost; all zero if it was refused.
   * Retries in it are drawn from the budget too.
   */
  void used(Usage usage);

  /**
   * Shows those who watch the task a piece of a model's reply as it comes. Any thread may call it.
   * It never waits, nothing is journalled, and pieces may be lost.
   */
  default void show(Piece piece, String text) {}
}
