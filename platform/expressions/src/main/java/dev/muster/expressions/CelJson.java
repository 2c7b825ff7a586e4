package dev.muster.expressions;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.cel.bundle.Cel;
import dev.cel.bundle.CelBuilder;
import dev.cel.bundle.CelFactory;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelOptions;
import dev.cel.common.CelValidationException;
import dev.cel.common.types.SimpleType;
import dev.cel.common.values.NullValue;
import dev.cel.extensions.CelExtensions;
import dev.cel.parser.CelStandardMacro;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Texts;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;

/** The dialect of CEL that Muster speaks, and its values as JSON. */
final class CelJson {
  static final long MOST_UNITS = 30_000_000;

  private static final int MOST_ITERATIONS = 1_000_000;
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private CelJson() {}

  static CelBuilder over(Collection<String> variables) {
    CelBuilder builder =
        CelFactory.plannerCelBuilder()
            .setOptions(
                CelOptions.current()
                    .enableHeterogeneousNumericComparisons(true)
                    .comprehensionMaxIterations(MOST_ITERATIONS)
                    .build())
            .setStandardMacros(CelStandardMacro.STANDARD_MACROS)
            .addCompilerLibraries(CelExtensions.strings())
            .addRuntimeLibraries(CelExtensions.strings());
    for (String variable : variables) {
      builder = builder.addVar(variable, SimpleType.DYN);
    }
    return builder;
  }

  static CelAbstractSyntaxTree compile(Cel cel, String text) {
    try {
      CelAbstractSyntaxTree parsed = cel.parse(text).getAst();
      CelCost.checkTypesStaySmall(parsed);
      return cel.check(parsed).getAst();
    } catch (CelValidationException e) {
      String why = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
      throw new InvalidInputException("is not valid CEL: " + why.replace("ERROR: <input>:", "at "));
    }
  }

  static Map<String, Object> object(JsonNode json) {
    var fields = new LinkedHashMap<String, Object>();
    json.forEachEntry((key, field) -> fields.put(key, value(field)));
    return fields;
  }

  static Object value(JsonNode json) {
    return switch (json.getNodeType()) {
      case OBJECT -> object(json);
      case ARRAY -> json.valueStream().map(CelJson::value).toList();
      case NUMBER -> number(json);
      case BOOLEAN -> json.booleanValue();
      case STRING -> json.asText();
      default -> NullValue.NULL_VALUE;
    };
  }

  static JsonNode json(Object value) {
    return switch (value) {
      case NullValue nothing -> NODES.nullNode();
      case String text -> NODES.textNode(text);
      case Boolean truth -> NODES.booleanNode(truth);
      case Long whole -> NODES.numberNode(whole);
      case Number number when Double.isFinite(number.doubleValue()) ->
          NODES.numberNode(new BigDecimal(number.toString()));
      case Instant time -> NODES.textNode(time.toString());
      case Collection<?> items ->
          NODES.arrayNode().addAll(items.stream().map(CelJson::json).toList());
      case Map<?, ?> fields -> {
        ObjectNode object = NODES.objectNode();
        fields.forEach((key, field) -> object.set(key.toString(), json(field)));
        yield object;
      }
      default ->
          throw new InvalidInputException(
              "JSON cannot hold " + Texts.brief(value.toString(), 100) + "; try string()");
    };
  }

  private static Object number(JsonNode json) {
    if (json.isIntegralNumber() && json.canConvertToLong()) {
      return json.longValue();
    }
    return json.doubleValue();
  }
}
