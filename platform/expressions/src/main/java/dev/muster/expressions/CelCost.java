package dev.muster.expressions;

import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.navigation.CelNavigableAst;
import dev.cel.common.navigation.CelNavigableExpr;
import dev.cel.common.values.CelByteString;
import dev.cel.runtime.CelEvaluationListener;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Charges for a CEL expression as it runs. A call is paid for when its last argument is known, and
 * so before it can build anything large.
 */
public final class CelCost implements CelEvaluationListener {
  private static final int STEP_UNITS = 8;

  /** Searching compares characters far faster than a step is taken. */
  private static final int COMPARISONS_PER_UNIT = 64;

  private static final int MATCH_STEPS_PER_UNIT = 8;
  private static final int MOST_TYPE_GROWTH = 256;
  private static final Pattern PRECISION = Pattern.compile("%\\.(\\d+)");
  private static final Set<String> READ_NO_CONTENT =
      Set.of("_[_]", "_?_:_", "_&&_", "_||_", "dyn", "type");

  private static final Set<String> ACCUMULATING = Set.of("_+_", "_?_:_");

  private final CostLimit limit;
  private final Map<Long, CelExpr.CelCall> callsByLastOperand = new HashMap<>();

  /** By the text that each is matched against. */
  private final Map<Long, Long> compiledSizes = new HashMap<>();

  private final Map<Long, Object> values = new HashMap<>();

  /** Must come before the program is planned, which compiles its constant regular expressions. */
  public CelCost(CelAbstractSyntaxTree ast, CostLimit limit) {
    this.limit = limit;
    nodes(CelNavigableAst.fromAst(ast).getRoot(), Kind.CALL)
        .map(node -> node.expr().call())
        .filter(call -> !READ_NO_CONTENT.contains(call.function()) && !operands(call).isEmpty())
        .forEach(this::watch);
  }

  private void watch(CelExpr.CelCall call) {
    CelExpr last = operands(call).getLast();
    if (call.function().equals("matches")
        && last.constantOrDefault().getKind() == CelConstant.Kind.STRING_VALUE) {
      long size = regexSize(last.constant().stringValue());
      limit.charge(size * STEP_UNITS);
      compiledSizes.put(operands(call).getFirst().id(), size);
    } else {
      callsByLastOperand.put(last.id(), call);
    }
  }

  /**
   * Refuses an expression that the type checker could not get through: each loop that puts its
   * variable in a map as both key and value multiplies the size of a type.
   */
  public static void checkTypesStaySmall(CelAbstractSyntaxTree parsed) {
    double growth =
        nodes(CelNavigableAst.fromAst(parsed).getRoot(), Kind.COMPREHENSION)
            .map(loop -> CelNavigableExpr.fromExpr(loop.expr().comprehension().loopStep()))
            .mapToDouble(step -> 1 + nodes(step, Kind.MAP).filter(CelCost::hasComputedKey).count())
            .reduce(1, (one, other) -> one * other);
    if (growth > MOST_TYPE_GROWTH) {
      throw new CostLimit.Exceeded("it builds maps in too many loops");
    }
  }

  @Override
  public void callback(CelExpr expr, Object value) {
    limit.charge(
        STEP_UNITS
            + compiledSizes.getOrDefault(expr.id(), 0L) * length(value) / MATCH_STEPS_PER_UNIT);
    values.put(expr.id(), value);
    if (expr.getKind() == Kind.LIST || expr.getKind() == Kind.MAP) {
      chargeFor(value);
    } else if (!isAccumulator(expr) && !ACCUMULATING.contains(expr.callOrDefault().function())) {
      chargeForWalk(value);
    }
    CelExpr.CelCall call = callsByLastOperand.get(expr.id());
    if (call != null) {
      chargeFor(
          call.function(),
          operands(call).stream()
              .filter(operand -> !isAccumulator(operand))
              .map(operand -> values.getOrDefault(operand.id(), ""))
              .toList());
    }
  }

  private void chargeFor(String function, List<Object> operands) {
    Object first = operands.isEmpty() ? "" : operands.getFirst();
    Object second = operands.size() < 2 ? "" : operands.get(1);
    if (function.equals("size")) {
      limit.charge(length(first) / COMPARISONS_PER_UNIT);
      return;
    }
    if (function.equals("@in") && second instanceof Map) {
      chargeFor(first);
      return;
    }
    if (function.equals("_==_") || function.equals("_!=_")) {
      if (!isContainer(first) || !isContainer(second)) {
        limit.charge(Math.min(length(first), length(second)));
        return;
      }
    }
    operands.forEach(this::chargeFor);
    long search = length(first) * length(second) / COMPARISONS_PER_UNIT;
    limit.charge(
        switch (function) {
          case "contains", "indexOf", "lastIndexOf" -> search;
          case "split" -> search + places(first, second) * STEP_UNITS;
          case "replace" -> search + places(first, second) * length(operands.get(2));
          case "join" -> first instanceof Collection<?> parts ? parts.size() * length(second) : 0;
          case "matches" -> regexSize(second) * (STEP_UNITS + length(first) / MATCH_STEPS_PER_UNIT);
          case "format" -> precisions(first);
          default -> 0;
        });
  }

  /** Charges for the whole of a value, also for parts that it holds many times over. */
  private void chargeFor(@Nullable Object value) {
    limit.charge(1 + length(value));
    if (value instanceof Collection<?> items) {
      items.forEach(this::chargeFor);
    } else if (value instanceof Map<?, ?> fields) {
      fields.keySet().forEach(this::chargeFor);
      fields.values().forEach(this::chargeFor);
    }
  }

  /** CEL goes through the whole of a list or a map each time that it hands one on. */
  private void chargeForWalk(@Nullable Object value) {
    Collection<?> parts =
        switch (value) {
          case Collection<?> items -> items;
          case Map<?, ?> fields -> fields.values();
          case null, default -> List.of();
        };
    limit.charge(parts.size());
    parts.forEach(this::chargeForWalk);
  }

  /** A loop's accumulator grows in place, so it costs nothing to name. */
  private static boolean isAccumulator(CelExpr expr) {
    return expr.identOrDefault().name().startsWith("@");
  }

  private static long regexSize(Object regex) {
    long size = regex instanceof String text ? RegexSize.of(text) : 0;
    if (size > RegexSize.MOST) {
      throw new CostLimit.Exceeded("its regular expression is too large");
    }
    return size;
  }

  /** A format can ask for any number of digits. */
  private static long precisions(Object format) {
    return PRECISION
        .matcher(format instanceof String text ? text : "")
        .results()
        .mapToLong(found -> (long) Math.min(Double.parseDouble(found.group(1)), Integer.MAX_VALUE))
        .sum();
  }

  /** How often a part can occur in a text. */
  private static long places(Object text, Object part) {
    if (!(text instanceof String whole) || !(part instanceof String piece) || piece.isEmpty()) {
      return length(text) + 1;
    }
    return whole.chars().filter(each -> each == piece.charAt(0)).count();
  }

  private static long length(@Nullable Object value) {
    if (value instanceof CelByteString bytes) {
      return bytes.size();
    }
    return value instanceof String text ? text.length() : 0;
  }

  private static boolean isContainer(Object value) {
    return value instanceof Collection || value instanceof Map;
  }

  private static boolean hasComputedKey(CelNavigableExpr map) {
    return map.expr().map().entries().stream()
        .anyMatch(entry -> entry.key().getKind() != Kind.CONSTANT);
  }

  private static List<CelExpr> operands(CelExpr.CelCall call) {
    return Stream.concat(call.target().stream(), call.args().stream()).toList();
  }

  private static Stream<CelNavigableExpr> nodes(CelNavigableExpr root, Kind kind) {
    return root.allNodes().filter(node -> node.getKind() == kind);
  }
}
