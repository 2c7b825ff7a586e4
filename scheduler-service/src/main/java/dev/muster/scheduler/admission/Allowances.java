package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.schemas.admission.AgentOffer;
import dev.muster.schemas.admission.AgentState;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.common.Durations;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.task.Budget;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Turns budgets as people write them into exact limits. An allowance is replaced, never changed.
 */
final class Allowances {
  /** Between the two timeouts, when only one is given: enough for a ledger write and a report. */
  private static final long GRACE_MS = 30_000;

  private record Setting(
      String name, Function<Allowance, @Nullable Long> read, BiConsumer<Allowance, Long> write) {
    @Nullable Long of(Allowance allowance) {
      return read.apply(allowance);
    }
  }

  private static final List<Setting> AMOUNTS =
      List.of(
          new Setting("tokens", Allowance::getTokens, Allowance::setTokens),
          new Setting("cost_usd", Allowance::getCostMicros, Allowance::setCostMicros),
          new Setting("steps", Allowance::getSteps, Allowance::setSteps),
          new Setting("tool_calls", Allowance::getToolCalls, Allowance::setToolCalls),
          new Setting("retries", Allowance::getRetries, Allowance::setRetries),
          new Setting("hard_timeout", Allowance::getHardMs, Allowance::setHardMs));

  private Allowances() {}

  static Allowance of(@Nullable Budget budget) {
    if (budget == null) {
      return new Allowance(null, null, null, null, Map.of(), null, null, null, false);
    }
    Double cost = budget.getCostUsd();
    return new Allowance(
        budget.getTokens(),
        cost == null ? null : Math.round(cost * 1e6),
        budget.getSteps(),
        budget.getToolCalls(),
        new TreeMap<>(budget.getPerTool()),
        budget.getRetries(),
        millis(budget.getSoftTimeout()),
        millis(budget.getHardTimeout()),
        false);
  }

  static @Nullable Long millis(@Nullable String duration) {
    try {
      return duration == null ? null : Durations.parse(duration).toMillis();
    } catch (InvalidInputException e) {
      throw AdmissionRefusal.invalid(String.valueOf(e.getMessage()));
    }
  }

  /**
   * Fills a task's allowance in from its agent's budget, before its first start and each new try of
   * a row. A root that asks for more than the agent allows is refused, and the reason returned; a
   * child's share only ever says "at most".
   */
  static @Nullable String settle(TaskState task, @Nullable Budget asked, Join worker) {
    AgentOffer offer = requireNonNull(Workers.offerOf(worker, task.getAgent()));
    Budget offered = offer.getBudget();
    Allowance own = task.getAllowance();
    Allowance most = withGrace(of(offered));
    String excess = task.getParentId() == null ? excess(own, most) : null;
    if (excess != null) {
      return "budget."
          + excess
          + " is more than agent "
          + offer.getName()
          + " allows; a request can only narrow it";
    }
    Allowance result = narrower(own, most);
    boolean retryAsked = asked != null && asked.getRetryOnTimeout();
    boolean retryOffered = offered != null && offered.getRetryOnTimeout();
    boolean allTimeAtOnce = most.getHardMs() != null && most.getHardMs().equals(result.getHardMs());
    if (worker.getStrictCaps() && retryAsked && !retryOffered && allTimeAtOnce) {
      return "budget.retry_on_timeout would run it for longer than agent "
          + offer.getName()
          + " allows; set a shorter timeout, or set it on the agent";
    }
    if (retryAsked || retryOffered) {
      task.setRetrySpanMs(result.getHardMs());
    }
    Long defaultSteps = worker.getDefaultSteps().get(task.getAgent());
    if (defaultSteps != null && !ChildBudgets.isLimited(result)) {
      result.setSteps(defaultSteps);
      result.setOwnSteps(true);
    }
    if (RowTasks.isNewTry(task)) {
      requireNonNull(task.getRow()).setNewTry(false);
      postponeTimeouts(result, task.getUsage().getRunningMs());
    }
    task.setAllowance(result);
    return null;
  }

  /** Refuses totals that are above the agent's own budget. */
  static void checkCap(AgentState agent, Budget totals) {
    String excess = excess(withGrace(of(totals)), withGrace(of(agent.getCap())));
    if (excess != null) {
      throw AdmissionRefusal.invalid(
          "budget.%s is more than agent %s allows; a resume cannot lift a task above its agent's budget"
              .formatted(excess, agent.getName()));
    }
  }

  /** The running time that retries after a timeout may add up to. */
  static long mostRunningMs(CommandContext context, TaskState task) {
    Budget cap = context.agent(task.getAgent()).getCap();
    return cap == null || cap.getRetryOnTimeout()
        ? Long.MAX_VALUE
        : requireNonNullElse(withGrace(of(cap)).getHardMs(), Long.MAX_VALUE);
  }

  /** The allowance with new totals, none of which may be lower. */
  static Allowance raise(Allowance before, Budget budget) {
    Allowance asked = of(budget);
    Allowance result = Records.copy(before, new Allowance());
    if (asked.getSoftMs() != null || asked.getHardMs() != null) {
      asked = withGrace(asked);
      result.setSoftMs(asked.getSoftMs());
    }
    for (Setting setting : AMOUNTS) {
      Long total = setting.of(asked);
      if (total != null) {
        boolean implied = setting.name().equals("hard_timeout") && budget.getHardTimeout() == null;
        checkRaises(implied ? "soft_timeout" : setting.name(), setting.of(before), total);
        setting.write().accept(result, total);
      }
    }
    Map<String, Long> perTool = new TreeMap<>(before.getPerTool());
    asked
        .getPerTool()
        .forEach((tool, calls) -> checkRaises("per_tool." + tool, perTool.put(tool, calls), calls));
    result.setPerTool(perTool);
    return result;
  }

  /** Gives a task that timed out its span of running time once more. */
  static void renewTime(TaskState task, long mostMs) {
    Allowance result = Records.copy(task.getAllowance(), new Allowance());
    long grace = requireNonNull(result.getHardMs()) - requireNonNull(result.getSoftMs());
    long hard =
        Math.min(mostMs, task.getUsage().getRunningMs() + requireNonNull(task.getRetrySpanMs()));
    result.setHardMs(hard);
    result.setSoftMs(hard - grace);
    task.setAllowance(result);
  }

  private static Allowance narrower(Allowance own, Allowance most) {
    Allowance result = Records.copy(own, new Allowance());
    for (Setting setting : AMOUNTS) {
      Long cap = setting.of(most);
      if (cap != null) {
        setting.write().accept(result, Math.min(cap, requireNonNullElse(setting.of(own), cap)));
      }
    }
    Map<String, Long> perTool = new TreeMap<>(most.getPerTool());
    own.getPerTool().forEach((tool, calls) -> perTool.merge(tool, calls, Math::min));
    result.setPerTool(perTool);
    if (own.getSoftMs() == null && own.getHardMs() == null) {
      result.setSoftMs(most.getSoftMs());
    }
    return withGrace(result);
  }

  private static void postponeTimeouts(Allowance allowance, long byMs) {
    Long hard = allowance.getHardMs();
    if (hard != null) {
      allowance.setHardMs(hard + byMs);
      allowance.setSoftMs(requireNonNull(allowance.getSoftMs()) + byMs);
    }
  }

  private static void checkRaises(String name, @Nullable Long before, long total) {
    if (before == null || total < before) {
      throw AdmissionRefusal.invalid(
          "a resume can only raise budget."
              + name
              + ", and "
              + (before == null
                  ? "the task has no limit there"
                  : "this total is lower than before"));
    }
  }

  private static @Nullable String excess(Allowance asked, Allowance most) {
    for (Setting setting : AMOUNTS) {
      if (exceeds(setting.of(asked), setting.of(most))) {
        return setting.name();
      }
    }
    for (Map.Entry<String, Long> tool : new TreeMap<>(asked.getPerTool()).entrySet()) {
      if (exceeds(tool.getValue(), most.getPerTool().get(tool.getKey()))) {
        return "per_tool." + tool.getKey();
      }
    }
    return exceeds(asked.getSoftMs(), most.getHardMs()) ? "soft_timeout" : null;
  }

  private static boolean exceeds(@Nullable Long asked, @Nullable Long most) {
    return asked != null && most != null && asked > most;
  }

  private static Allowance withGrace(Allowance allowance) {
    Long soft = allowance.getSoftMs();
    Long hard = allowance.getHardMs();
    if (hard == null) {
      allowance.setHardMs(soft == null ? null : soft + GRACE_MS);
    } else if (soft == null || soft > hard) {
      allowance.setSoftMs(hard - Math.min(GRACE_MS, hard / 5));
    }
    return allowance;
  }
}
