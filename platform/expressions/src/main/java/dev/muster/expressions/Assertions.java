package dev.muster.expressions;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cel.bundle.Cel;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.types.SimpleType;
import dev.cel.runtime.CelEvaluationException;
import dev.muster.api.StepException;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.task.ErrorClass;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Evaluates CEL over JSON. Only a task with assertions pays for loading it. */
final class Assertions {
  private static final Cel CEL =
      CelJson.over(List.of("output", "input", "context", "report", "facts", "summary"))
          .setResultType(SimpleType.BOOL)
          .build();

  private final Map<String, Object> variables;
  private final CostLimit limit = new CostLimit(CelJson.MOST_UNITS);

  /** All that is evaluated over these variables shares one limit. */
  Assertions(ObjectNode variables) {
    this.variables = CelJson.object(variables);
  }

  /** Throws for an assertion that is not valid, or is too costly whatever the report holds. */
  static void checkUsable(List<String> assertions) {
    var trial = new Assertions(JsonNodeFactory.instance.objectNode());
    for (String assertion : assertions) {
      try {
        trial.evaluate(assertion);
      } catch (CostLimit.Exceeded e) {
        throw unusable(assertion, "is too costly: " + e.getMessage());
      }
    }
  }

  /**
   * Says why the assertion does not hold, if it does not. One that cannot be evaluated does not.
   */
  Optional<String> refute(String assertion) {
    try {
      return evaluate(assertion);
    } catch (CostLimit.Exceeded e) {
      return Optional.of("it is too costly to check: " + e.getMessage());
    }
  }

  private Optional<String> evaluate(String assertion) {
    try {
      limit.charge(assertion.length());
      CelAbstractSyntaxTree ast = compile(assertion);
      var cost = new CelCost(ast, limit);
      Object result = CEL.createProgram(ast).trace(variables, cost);
      return Boolean.TRUE.equals(result)
          ? Optional.empty()
          : Optional.of("it is " + Texts.brief(String.valueOf(result), 100));
    } catch (CelEvaluationException e) {
      return Optional.of(Texts.brief(String.valueOf(e.getMessage()), 400));
    } catch (StackOverflowError e) {
      throw new CostLimit.Exceeded("it nests too deeply");
    }
  }

  private static CelAbstractSyntaxTree compile(String assertion) {
    try {
      return CelJson.compile(CEL, assertion);
    } catch (InvalidInputException e) {
      throw unusable(assertion, String.valueOf(e.getMessage()));
    }
  }

  private static StepException unusable(String assertion, String why) {
    return new StepException(
        ErrorClass.CONFIGURATION, "The assertion " + Spelling.quote(assertion) + " " + why);
  }
}
