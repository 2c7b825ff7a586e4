package dev.muster.expressions;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Holds a report to its request's output schema and assertions. */
public final class Acceptance {
  private Acceptance() {}

  /** One gap for each demand that the report does not meet. */
  public static List<Gap> unmet(TaskRequest request, Report report) {
    var gaps = new ArrayList<Gap>();
    if (request.getOutputSchema() != null) {
      JsonSchemas.problems(json(request.getOutputSchema()), json(report.getOutput()))
          .forEach(problem -> gaps.add(new Gap("output_schema", problem)));
    }
    if (!request.getAcceptance().isEmpty()) {
      ObjectNode whole = PlainJson.toTree(report);
      ObjectNode variables = whole.deepCopy().retain("output", "facts", "summary");
      variables.set("report", whole);
      variables.set("input", json(request.getInput()));
      variables.set("context", json(request.getContext()));
      var assertions = new Assertions(variables);
      for (String assertion : request.getAcceptance()) {
        assertions
            .refute(assertion)
            .ifPresent(why -> gaps.add(new Gap("acceptance: " + Texts.brief(assertion, 400), why)));
      }
    }
    return gaps;
  }

  /** Throws if no report could ever be checked against the request. */
  public static void checkUsable(TaskRequest request) {
    if (request.getOutputSchema() != null) {
      JsonSchemas.checkUsable(json(request.getOutputSchema()));
    }
    if (!request.getAcceptance().isEmpty()) {
      Assertions.checkUsable(request.getAcceptance());
    }
  }

  private static JsonNode json(@Nullable String text) {
    return text == null ? NullNode.getInstance() : PlainJson.parse(text);
  }
}
