package dev.muster.cli.tasks;

import dev.muster.schemas.admission.Accepted;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Moved;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Progressed;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where some root tasks and their descendants stand, as the scheduler's decisions tell it. */
final class Tally {
  private static final int BAR_WIDTH = 20;

  private final Set<String> roots = new HashSet<>();
  private final Map<String, Phase> unfinished = new HashMap<>();
  private final Map<Phase, Integer> counts = new EnumMap<>(Phase.class);
  private final Map<String, Progressed> measured = new HashMap<>();
  private final Set<String> parked = new LinkedHashSet<>();
  private int rootsEnded;
  private int failed;

  Tally(Set<String> roots) {
    roots.forEach(this::begin);
  }

  synchronized void begin(String root) {
    if (roots.add(root)) {
      move(root, Phase.QUEUED);
    }
  }

  /** Takes in a decision, if it is about one of these tasks. */
  synchronized void add(Event event) {
    String task = event.getTaskId();
    if (task == null || !(unfinished.containsKey(task) || isOurChild(event))) {
      return;
    }
    switch (event.getBody()) {
      case Accepted accepted -> move(task, Phase.QUEUED);
      case Dispatch dispatch -> move(task, Phase.RUNNING);
      case Moved moved -> move(task, moved.getPhase());
      case Progressed progress when roots.contains(task) && progress.getTotal() != null ->
          measured.put(task, progress);
      case Report report when !roots.contains(task) -> end(task, report.getStatus());
      default -> {}
    }
  }

  /** Tasks worth asking about, in turn: those that are parked, or any while none runs. */
  synchronized List<String> takeIdle(int most) {
    Set<String> candidates =
        count(Phase.RUNNING) == 0 && parked.isEmpty() ? unfinished.keySet() : parked;
    List<String> idle = candidates.stream().limit(most).toList();
    for (String task : idle) {
      if (parked.remove(task)) {
        parked.add(task);
      }
    }
    return idle;
  }

  /** Roots end by their tickets, which also know of rejections and earlier reports. */
  synchronized void end(String task, Status status) {
    move(task, Phase.ENDED);
    measured.remove(task);
    rootsEnded += roots.contains(task) ? 1 : 0;
    failed += status == Status.FAILED ? 1 : 0;
  }

  /** Such as "[####----] 12/60, 3 running, 45 queued". */
  synchronized String line() {
    List<String> parts = new ArrayList<>(List.of(bar()));
    part(parts, count(Phase.RUNNING) + count(Phase.CLOSING), "running");
    part(parts, count(Phase.QUEUED) + count(Phase.HELD), "queued");
    part(parts, count(Phase.WAITING), "waiting");
    part(parts, failed, "failed");
    return String.join(", ", parts);
  }

  /** Counts a lone root's own units, such as a batch's rows; otherwise counts tasks. */
  private String bar() {
    long done = count(Phase.ENDED);
    long total = done + unfinished.size();
    if (roots.size() - rootsEnded == measured.size() && !measured.isEmpty()) {
      done = measured.values().stream().mapToLong(each -> orZero(each.getDone())).sum();
      total = measured.values().stream().mapToLong(each -> orZero(each.getTotal())).sum();
    }
    int filled = Math.clamp(BAR_WIDTH * done / Math.max(1, total), 0, BAR_WIDTH);
    return "[%s%s] %d/%d"
        .formatted("#".repeat(filled), "-".repeat(BAR_WIDTH - filled), done, total);
  }

  private boolean isOurChild(Event event) {
    String parent =
        switch (event.getBody()) {
          case Accepted accepted -> accepted.getParentId();
          case Dispatch dispatch -> dispatch.getParentId();
          case Report report -> report.getParentId();
          default -> null;
        };
    return parent != null && unfinished.containsKey(parent);
  }

  private void move(String task, Phase phase) {
    Phase before = phase == Phase.ENDED ? unfinished.remove(task) : unfinished.put(task, phase);
    if (before != null) {
      counts.merge(before, -1, Integer::sum);
    }
    counts.merge(phase, 1, Integer::sum);
    if (phase == Phase.WAITING) {
      parked.add(task);
    } else {
      parked.remove(task);
    }
  }

  private int count(Phase phase) {
    return counts.getOrDefault(phase, 0);
  }

  private static void part(List<String> parts, int number, String label) {
    if (number > 0) {
      parts.add(number + " " + label);
    }
  }

  private static long orZero(@Nullable Long number) {
    return number == null ? 0 : number;
  }
}
