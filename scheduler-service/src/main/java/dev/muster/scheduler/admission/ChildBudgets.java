package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.Brood;
import dev.muster.schemas.admission.Share;
import dev.muster.schemas.admission.Spend;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.task.Usage;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A parent's places and budget, as its children take and return them. For each shared resource, a
 * parent's own usage plus its committed amount never passes its allowance through a reservation.
 */
final class ChildBudgets {
  private enum Resource {
    TOKENS("tokens"),
    COST("cost_usd"),
    STEPS("steps"),
    TOOL_CALLS("tool_calls");

    private final String setting;

    Resource(String setting) {
      this.setting = setting;
    }

    @Nullable Long in(Allowance allowance) {
      return switch (this) {
        case TOKENS -> allowance.getTokens();
        case COST -> allowance.getCostMicros();
        case STEPS -> allowance.getOwnSteps() ? null : allowance.getSteps();
        case TOOL_CALLS -> allowance.getToolCalls();
      };
    }

    long in(Spend spend) {
      return switch (this) {
        case TOKENS -> spend.getTokens();
        case COST -> spend.getCostMicros();
        case STEPS -> spend.getSteps();
        case TOOL_CALLS -> spend.getToolCalls();
      };
    }

    /** What a task has spent itself, and what its children hold or were charged. */
    long takenBy(TaskState task) {
      Usage own = task.getUsage();
      Brood brood = task.getBrood();
      return in(new Spend(own.getTokens(), own.getCostMicros(), own.getSteps(), own.getToolCalls()))
          + (brood == null ? 0 : in(brood.getCommitted()));
    }
  }

  private ChildBudgets() {}

  static Brood broodOf(TaskState parent) {
    return requireNonNull(parent.getBrood());
  }

  static Brood newBrood() {
    return new Brood(0L, 0L, 0L, 0L, 0, null, null, new Spend(), Spending.nothing());
  }

  static Share newShare() {
    return new Share(false, new Spend(), Spending.nothing());
  }

  /**
   * A share for a task that changes its parent, who is charged only for what it spends from now.
   */
  static Share carriedOver(TaskState task) {
    return new Share(
        false, spend(resource -> resource.takenBy(task)), Spending.withDescendants(task));
  }

  static Share shareOf(TaskState child) {
    return requireNonNull(child.getShare());
  }

  static boolean isPlaced(TaskState child) {
    return shareOf(child).getPlaced();
  }

  /**
   * A resource that the parent has a limit on and the child has none, as the reason to refuse it.
   */
  static @Nullable String unbounded(TaskState parent, TaskState child) {
    for (Resource resource : Resource.values()) {
      if (resource.in(parent.getAllowance()) != null && resource.in(child.getAllowance()) == null) {
        return "its parent limits budget." + resource.setting + ", so it needs a share of that";
      }
    }
    return null;
  }

  /** Whether it limits anything that children would have to share. */
  static boolean isLimited(Allowance allowance) {
    return Stream.of(Resource.values()).anyMatch(resource -> resource.in(allowance) != null);
  }

  static Blocker blockerOf(CommandContext context, TaskState child) {
    TaskState parent = requireNonNull(context.parentOf(child));
    Brood brood = broodOf(parent);
    Integer concurrency = brood.getConcurrency();
    if (concurrency != null && brood.getUnderWay() >= concurrency) {
      return Blocker.PARENT_CONCURRENCY;
    }
    return lacking(parent, child) == null ? Blocker.NONE : Blocker.PARENT_BUDGET;
  }

  static String shortfall(TaskState parent, TaskState child) {
    Resource resource = lacking(parent, child);
    String what = resource == null ? "budget" : "budget." + resource.setting;
    return "its share of " + what + " is more than its parent " + parent.getTaskId() + " has left";
  }

  static void place(CommandContext context, TaskState parent, TaskState child) {
    shareOf(child).setPlaced(true);
    broodOf(parent).setUnderWay(broodOf(parent).getUnderWay() + 1);
    charge(context, parent, child, resource -> need(resource, parent, child));
  }

  /**
   * Returns an ended child's place, and what it did not use. One in doubt keeps its whole share.
   */
  static void settle(CommandContext context, TaskState parent, TaskState child) {
    Brood brood = broodOf(parent);
    Share share = shareOf(child);
    brood.setLive(brood.getLive() - 1);
    if (share.getPlaced()) {
      share.setPlaced(false);
      brood.setUnderWay(brood.getUnderWay() - 1);
    }
    Usage used = Spending.withDescendants(child);
    Usage more = Spending.combine(used, share.getCounted(), (now, counted) -> now - counted);
    brood.setUsage(Spending.combine(brood.getUsage(), more, Long::sum));
    share.setCounted(used);
    Spend reserved = child.getUsageInDoubt() ? share.getCharged() : new Spend();
    charge(
        context,
        parent,
        child,
        resource -> Math.max(resource.takenBy(child), resource.in(reserved)));
  }

  private static @Nullable Resource lacking(TaskState parent, TaskState child) {
    for (Resource resource : Resource.values()) {
      Long most = resource.in(parent.getAllowance());
      long more = need(resource, parent, child) - resource.in(shareOf(child).getCharged());
      if (most != null && more > 0 && more > most - resource.takenBy(parent)) {
        return resource;
      }
    }
    return null;
  }

  private static long need(Resource resource, TaskState parent, TaskState child) {
    Long share =
        resource.in(parent.getAllowance()) == null ? null : resource.in(child.getAllowance());
    return Math.max(requireNonNullElse(share, 0L), resource.in(shareOf(child).getCharged()));
  }

  private static void charge(
      CommandContext context, TaskState parent, TaskState child, ToLongFunction<Resource> amount) {
    Brood brood = broodOf(parent);
    Spend before = shareOf(child).getCharged();
    Spend after = spend(amount);
    Spend committed = brood.getCommitted();
    brood.setCommitted(
        spend(resource -> resource.in(committed) - resource.in(before) + resource.in(after)));
    shareOf(child).setCharged(after);
    context.save(parent);
    context.save(child);
  }

  private static Spend spend(ToLongFunction<Resource> amount) {
    return new Spend(
        amount.applyAsLong(Resource.TOKENS),
        amount.applyAsLong(Resource.COST),
        amount.applyAsLong(Resource.STEPS),
        amount.applyAsLong(Resource.TOOL_CALLS));
  }
}
