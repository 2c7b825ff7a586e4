package dev.muster.expressions;

import com.fasterxml.jackson.databind.JsonNode;
import com.networknt.schema.Error;
import com.networknt.schema.ExecutionContext;
import com.networknt.schema.Schema;
import com.networknt.schema.SchemaRegistryConfig;
import com.networknt.schema.regex.RegularExpression;
import com.networknt.schema.regex.RegularExpressions;
import java.util.List;
import java.util.function.Predicate;

/** Charges for each keyword, each problem and each step of a pattern while a value is validated. */
public final class SchemaCost extends ExecutionContext {
  /** For the registry that the schemas come from. */
  public static final SchemaRegistryConfig CONFIG =
      SchemaRegistryConfig.builder().regularExpressionFactory(SchemaCost::metered).build();

  private static final long MOST_UNITS = 50_000_000;
  private static final int KEYWORD_UNITS = 25;
  private static final int PROBLEM_UNITS = 400;
  private static final int MOST_EXPONENT = 1_000;
  private static final int LONGEST_STYLE = 500;

  /** The library tells a pattern nothing of the validation that it is part of. */
  private static final ThreadLocal<CostLimit> CURRENT = new ThreadLocal<>();

  private final CostLimit limit = new CostLimit(MOST_UNITS);

  private SchemaCost(Schema schema) {
    super(schema.createExecutionContext().getExecutionConfig());
  }

  /**
   * @throws CostLimit.Exceeded if that takes too much
   */
  public static List<Error> validate(Schema schema, JsonNode value) {
    checkUnmeteredKeywords(schema.getSchemaNode(), value);
    var cost = new SchemaCost(schema);
    CURRENT.set(cost.limit);
    try {
      schema.validate(cost, value);
      return cost.getErrors();
    } finally {
      CURRENT.remove();
    }
  }

  @Override
  public void evaluationPathAddLast(String keyword) {
    limit.charge(KEYWORD_UNITS);
    super.evaluationPathAddLast(keyword);
  }

  @Override
  public void evaluationPathAddLast(int index) {
    limit.charge(KEYWORD_UNITS);
    super.evaluationPathAddLast(index);
  }

  @Override
  public void addError(Error error) {
    limit.charge(PROBLEM_UNITS);
    super.addError(error);
  }

  /** Two keywords can take without end in one step. */
  private static void checkUnmeteredKeywords(JsonNode schema, JsonNode value) {
    Predicate<JsonNode> extreme =
        json -> json.isBigDecimal() && Math.abs((long) json.decimalValue().scale()) > MOST_EXPONENT;
    if (schema.findValue("multipleOf") != null
        && (holds(schema, extreme) || holds(value, extreme))) {
      throw new CostLimit.Exceeded("multipleOf takes exponents of at most " + MOST_EXPONENT);
    }
    if (schema.findValue("$schema") != null
        && schema.findValuesAsText("format").contains("style")
        && holds(value, json -> json.isTextual() && json.asText().length() > LONGEST_STYLE)) {
      throw new CostLimit.Exceeded(
          "the format style takes at most " + LONGEST_STYLE + " characters");
    }
  }

  private static boolean holds(JsonNode json, Predicate<JsonNode> test) {
    return test.test(json) || json.valueStream().anyMatch(part -> holds(part, test));
  }

  private static RegularExpression metered(String regex) {
    var pattern =
        new MeteredRegex(
            RegularExpressions.replaceLongformCharacterProperties(
                RegularExpressions.replaceDollarAnchors(regex)));
    return text -> pattern.isFoundIn(text, CURRENT.get());
  }
}
