package dev.muster.api;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;

/**
 * The tools that a task may use. Each call is a journalled step, and counts as one tool call of the
 * budget. Errors are results; only an exhausted budget is an exception.
 */
public interface Tools {
  /** A tool's name, and the arguments for it. */
  record Request(String tool, JsonNode arguments) {}

  /** The agent's tools, as the request narrows them, in a stable order. */
  List<ToolSpec> available();

  /**
   * Calls a tool. It may park the task for an approval, a lane or an unknown outcome.
   *
   * @throws BudgetExhaustedException if the call does not fit the budget
   */
  ToolResult call(String tool, JsonNode arguments);

  /**
   * Makes several calls and returns their results in order. Neighbours without effects run in
   * parallel. A call that does not fit the budget gives the error {@link
   * ToolError#BUDGET_EXHAUSTED}.
   */
  List<ToolResult> callAll(List<Request> requests);

  /** Calls a tool that belongs to the agent's own code, such as a check. It is free of charge. */
  ToolResult callOwn(Tool tool, JsonNode arguments);

  /** Takes back an undoable call made since the last checkpoint. It is free of charge. */
  ToolResult undo(String evidenceId);
}
