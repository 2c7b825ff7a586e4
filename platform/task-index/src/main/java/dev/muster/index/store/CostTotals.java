package dev.muster.index.store;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.index.Charge;
import dev.muster.schemas.index.CostAccount;
import dev.muster.schemas.index.CostGroup;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Adds up the charges of a span of time, in groups. */
public final class CostTotals {
  private static final String LABEL = "label.";
  private static final List<String> GROUPINGS =
      List.of("agent", "model", "user", "trigger", "day", LABEL + "NAME");

  private final BiFunction<CostAccount, Charge, String> groupOf;
  private final Comparator<CostGroup> order;
  private final TimeSpan span;
  private final boolean daily;
  private final Map<String, Sum> sums = new HashMap<>();

  /** With {@code daily}, each group is also split into days. */
  public CostTotals(String by, TimeSpan span, boolean daily) {
    this.groupOf = grouping(by);
    this.order =
        by.equals("day")
            ? Comparator.comparing(CostGroup::getGroup)
            : Comparator.comparing(CostGroup::getCostMicros)
                .thenComparing(CostGroup::getTokens)
                .reversed()
                .thenComparing(CostGroup::getGroup);
    this.span = span;
    this.daily = daily;
  }

  TimeSpan span() {
    return span;
  }

  void add(CostAccount account) {
    for (Charge charge : account.getCharges()) {
      if (span.contains(charge.getAtMs())) {
        Sum sum = sums.computeIfAbsent(groupOf.apply(account, charge), group -> new Sum());
        sum.add(account, charge);
        if (daily) {
          sum.days.computeIfAbsent(dayOf(charge), day -> new Sum()).add(account, charge);
        }
      }
    }
  }

  /** Days come in order, and other groups the dearest first. */
  List<CostGroup> groups() {
    return groups(sums).stream().sorted(order).toList();
  }

  private static List<CostGroup> groups(Map<String, Sum> sums) {
    return sums.entrySet().stream().map(each -> each.getValue().named(each.getKey())).toList();
  }

  private static BiFunction<CostAccount, Charge, String> grouping(String by) {
    if (by.startsWith(LABEL) && by.length() > LABEL.length()) {
      String name = by.substring(LABEL.length());
      return (account, charge) -> account.getLabels().getOrDefault(name, "");
    }
    return switch (by) {
      case "agent" -> (account, charge) -> account.getAgent();
      case "model" -> (account, charge) -> charge.getModel();
      case "user" -> (account, charge) -> account.getUser();
      case "trigger" -> (account, charge) -> account.getTrigger();
      case "day" -> (account, charge) -> dayOf(charge);
      default -> throw new InvalidInputException("by: " + Spelling.unknown("value", by, GROUPINGS));
    };
  }

  private static String dayOf(Charge charge) {
    return LocalDate.ofInstant(Instant.ofEpochMilli(charge.getAtMs()), ZoneOffset.UTC).toString();
  }

  private static final class Sum {
    private final Map<String, Sum> days = new TreeMap<>();
    private @Nullable CostAccount counted;
    private long tasks;
    private long tokens;
    private long costMicros;

    @SuppressWarnings("ReferenceEquality") // Two tasks may have equal accounts.
    void add(CostAccount account, Charge charge) {
      if (account != counted) {
        counted = account;
        tasks += account.getTasks();
      }
      tokens += charge.getTokens();
      costMicros += charge.getCostMicros();
    }

    CostGroup named(String group) {
      return new CostGroup(group, tasks, tokens, costMicros, groups(days));
    }
  }
}
