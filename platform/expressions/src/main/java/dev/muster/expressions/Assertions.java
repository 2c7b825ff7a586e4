package dev.muster.expressions;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cel.bundle.Cel;
import dev.cel.bundle.CelFactory;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelOptions;
import dev.cel.common.CelValidationException;
import dev.cel.common.types.SimpleType;
import dev.cel.common.values.NullValue;
import dev.cel.extensions.CelExtensions;
import dev.cel.parser.CelStandardMacro;
import dev.cel.runtime.CelEvaluationException;
import dev.muster.api.StepException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.task.ErrorClass;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Evaluates CEL over JSON. Only a task with assertions pays for loading it. */
final class Assertions {
  private static final long MOST_UNITS = 30_000_000;
  private static final int MOST_ITERATIONS = 1_000_000;
  private static final Cel CEL =
      CelFactory.plannerCelBuilder()
          .setOptions(
              CelOptions.current()
                  .enableHeterogeneousNumericComparisons(true)
                  .comprehensionMaxIterations(MOST_ITERATIONS)
                  .build())
          .setStandardMacros(CelStandardMacro.STANDARD_MACROS)
          .addCompilerLibraries(CelExtensions.strings())
          .addRuntimeLibraries(CelExtensions.strings())
          .addVar("output", SimpleType.DYN)
          .addVar("input", SimpleType.DYN)
          .addVar("context", SimpleType.DYN)
          .addVar("report", SimpleType.DYN)
          .addVar("facts", SimpleType.DYN)
          .addVar("summary", SimpleType.DYN)
          .setResultType(SimpleType.BOOL)
          .build();

  private final Map<String, Object> variables;
  private final CostLimit limit = new CostLimit(MOST_UNITS);

  /** All that is evaluated over these variables shares one limit. */
  Assertions(ObjectNode variables) {
    this.variables = object(variables);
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
      CelAbstractSyntaxTree parsed = CEL.parse(assertion).getAst();
      CelCost.checkTypesStaySmall(parsed);
      return CEL.check(parsed).getAst();
    } catch (CelValidationException e) {
      String why =
          String.valueOf(e.getMessage())
              .lines()
              .findFirst()
              .orElse("")
              .replace("ERROR: <input>:", "at ");
      throw unusable(assertion, "is not valid CEL: " + why);
    }
  }

  private static StepException unusable(String assertion, String why) {
    return new StepException(
        ErrorClass.CONFIGURATION, "The assertion " + Spelling.quote(assertion) + " " + why);
  }

  private static Map<String, Object> object(JsonNode json) {
    var fields = new LinkedHashMap<String, Object>();
    json.forEachEntry((key, field) -> fields.put(key, value(field)));
    return fields;
  }

  private static Object value(JsonNode json) {
    return switch (json.getNodeType()) {
      case OBJECT -> object(json);
      case ARRAY -> json.valueStream().map(Assertions::value).toList();
      case NUMBER -> number(json);
      case BOOLEAN -> json.booleanValue();
      case STRING -> json.asText();
      default -> NullValue.NULL_VALUE;
    };
  }

  private static Object number(JsonNode json) {
    if (json.isIntegralNumber() && json.canConvertToLong()) {
      return json.longValue();
    }
    return json.doubleValue();
  }
}
