package dev.muster.expressions;

import com.fasterxml.jackson.databind.JsonNode;
import dev.cel.bundle.Cel;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.navigation.CelNavigableAst;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelRuntime;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Texts;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * A CEL expression that is compiled once, and evaluated often from any thread. It fails with {@link
 * InvalidInputException}.
 */
public final class Expression {
  private final CelAbstractSyntaxTree ast;
  private final CelRuntime.Program program;
  private final Set<String> used;

  public Expression(String text, Collection<String> variables) {
    Cel cel = CelJson.over(variables).build();
    try {
      ast = CelJson.compile(cel, text);
      var unused = new CelCost(ast, new CostLimit(CelJson.MOST_UNITS));
      program = cel.createProgram(ast);
    } catch (CelEvaluationException | CostLimit.Exceeded e) {
      throw failure(e);
    }
    used =
        CelNavigableAst.fromAst(ast)
            .getRoot()
            .allNodes()
            .map(node -> node.expr().identOrDefault().name())
            .filter(variables::contains)
            .collect(Collectors.toSet());
  }

  /** Asks only for the variables that it names. Each is a {@link JsonNode} or an instant. */
  public JsonNode evaluate(Function<String, Object> variables) {
    Map<String, Object> values = new HashMap<>();
    for (String name : used) {
      Object value = variables.apply(name);
      values.put(name, value instanceof JsonNode json ? CelJson.value(json) : value);
    }
    try {
      return CelJson.json(
          program.trace(values, new CelCost(ast, new CostLimit(CelJson.MOST_UNITS))));
    } catch (CelEvaluationException | CostLimit.Exceeded e) {
      throw failure(e);
    }
  }

  public boolean holds(Function<String, Object> variables) {
    JsonNode result = evaluate(variables);
    if (!result.isBoolean()) {
      throw new InvalidInputException(
          "expected true or false, but it is " + Texts.brief(result.toString(), 100));
    }
    return result.booleanValue();
  }

  private static InvalidInputException failure(Throwable cause) {
    return new InvalidInputException(Texts.brief(String.valueOf(cause.getMessage()), 400));
  }
}
