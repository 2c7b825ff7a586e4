package dev.muster.worker.attempt;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cel.bundle.Cel;
import dev.cel.bundle.CelFactory;
import dev.cel.common.CelOptions;
import dev.cel.common.CelValidationException;
import dev.cel.common.types.SimpleType;
import dev.cel.common.values.NullValue;
import dev.cel.extensions.CelExtensions;
import dev.cel.parser.CelStandardMacro;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelRuntime;
import dev.muster.api.StepException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.worker.step.Texts;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/** Evaluates CEL over JSON. Only a task with assertions pays for loading it. */
final class Assertions {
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

  private Assertions() {}

  static CelRuntime.Program compile(String assertion) {
    try {
      return CEL.createProgram(CEL.compile(assertion).getAst());
    } catch (CelValidationException | CelEvaluationException e) {
      String why =
          String.valueOf(e.getMessage())
              .lines()
              .findFirst()
              .orElse("")
              .replace("ERROR: <input>:", "at ");
      throw new StepException(
          ErrorClass.CONFIGURATION,
          "The assertion " + Spelling.quote(assertion) + " is not valid CEL: " + why);
    }
  }

  /**
   * Says why the assertion does not hold, if it does not. One that cannot be evaluated does not.
   */
  static Optional<String> refute(String assertion, ObjectNode variables) {
    try {
      Object result = compile(assertion).eval(object(variables));
      return Boolean.TRUE.equals(result)
          ? Optional.empty()
          : Optional.of("it is " + Texts.brief(String.valueOf(result), 100));
    } catch (CelEvaluationException e) {
      return Optional.of(Texts.brief(String.valueOf(e.getMessage()), 400));
    }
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
