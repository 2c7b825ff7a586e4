package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.StepException;
import dev.muster.api.TaskContext;
import dev.muster.api.Tool;
import dev.muster.api.ToolResult;
import dev.muster.kernel.check.CheckResults;
import dev.muster.kernel.check.VerdictCheck;
import dev.muster.schemas.common.Hashes;
import java.util.function.UnaryOperator;

/** Asks a model, in a context of its own, whether one narrow assertion holds. */
final class Judge {

  private final TaskContext context;
  private final ModelCalls calls;
  private final UnaryOperator<Tool> guard;
  private final int tokens;

  Judge(TaskContext context, ModelCalls calls, UnaryOperator<Tool> guard, int tokens) {
    this.context = context;
    this.calls = calls;
    this.guard = guard;
    this.tokens = tokens;
  }

  ToolResult judge(String check, String assertion, JsonNode work) {
    String question =
        PromptTexts.get(
            "judge_question", context.request().getGoal(), Hashes.canonical(work), assertion);
    if (TokenEstimate.of(question) > tokens) {
      return CheckResults.skipped("the work is too large for the judge's context");
    }
    ModelCalls.Aside called;
    try {
      called = calls.ask(PromptTexts.get("judge"), question);
    } catch (StepException e) {
      return CheckResults.skipped(e.getMessage());
    }
    ObjectNode verdict =
        Json.object()
            .put("assertion", assertion)
            .put("answer", called.answer())
            .put("asked_in", called.evidenceId());
    return context.tools().callOwn(guard.apply(new VerdictCheck(check)), verdict);
  }
}
