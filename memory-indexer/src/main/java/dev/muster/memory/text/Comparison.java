package dev.muster.memory.text;

import static dev.muster.memory.text.Relation.CONTRADICTS;
import static dev.muster.memory.text.Relation.MAY_CONTRADICT;
import static dev.muster.memory.text.Relation.RESTATES;
import static dev.muster.memory.text.Relation.UNRELATED;

import dev.muster.memory.text.Clause.Slot;
import dev.muster.memory.text.Clause.Values;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Compares two clauses. A wrong contradiction retires a true memory, so doubt never gives one. */
final class Comparison {
  private static final double SAME_TOPIC = 0.7;
  private static final int LONGEST_CHOICE = 3;

  private Comparison() {}

  static Relation of(Clause newer, Clause older) {
    Relation relation =
        newer.negative() == older.negative() ? sameSide(newer, older) : oppositeSides(newer, older);
    if (newer.doubtful() || older.doubtful()) {
      return relation.compareTo(MAY_CONTRADICT) >= 0 ? MAY_CONTRADICT : UNRELATED;
    }
    return relation;
  }

  static List<String> withoutNumbers(List<String> terms) {
    return terms.stream().filter(term -> !isNumeric(term)).toList();
  }

  private static Relation oppositeSides(Clause newer, Clause older) {
    if (newer.terms().contains("~past") != older.terms().contains("~past")) {
      return UNRELATED;
    }
    Set<String> ours = topic(newer);
    Set<String> theirs = topic(older);
    if (ours.isEmpty() || theirs.isEmpty()) {
      return UNRELATED;
    }
    if (withoutStances(newer).equals(withoutStances(older))
        && sorted(newer.terms()).equals(sorted(older.terms()))) {
      return CONTRADICTS;
    }
    Set<String> shared = new HashSet<>(ours);
    shared.retainAll(theirs);
    int all = ours.size() + theirs.size() - shared.size();
    boolean contained = shared.size() == Math.min(ours.size(), theirs.size());
    // What stands before a liking is who has it.
    if (!holder(newer).equals(holder(older)) && likes(newer) && likes(older)) {
      return UNRELATED;
    }
    boolean sameThings = numbers(newer.terms()).equals(numbers(older.terms()));
    return contained || (sameThings && shared.size() >= SAME_TOPIC * all)
        ? MAY_CONTRADICT
        : UNRELATED;
  }

  private static Relation sameSide(Clause newer, Clause older) {
    if (newer.terms().equals(older.terms())) {
      return newer.permits() == older.permits() ? RESTATES : UNRELATED;
    }
    if (newer.negative() || newer.adds()) {
      return UNRELATED;
    }
    Slot ours = newer.slot();
    Slot theirs = older.slot();
    if (ours != null && theirs != null && sorted(ours.subject()).equals(sorted(theirs.subject()))) {
      return otherValue(ours, theirs, newer.changes());
    }
    if (sorted(newer.terms()).equals(sorted(older.terms()))) {
      return newer.compares() && older.compares() ? CONTRADICTS : UNRELATED;
    }
    if (differInMeasure(newer.terms(), older.terms())) {
      return newer.changes() ? CONTRADICTS : MAY_CONTRADICT;
    }
    return newer.chooses() && older.chooses() && differInChoice(newer.terms(), older.terms())
        ? MAY_CONTRADICT
        : UNRELATED;
  }

  private static Relation otherValue(Slot newer, Slot older, boolean changes) {
    if (newer.value().equals(older.value())) {
      return RESTATES;
    }
    if (newer.values() == Values.MANY || older.values() == Values.MANY) {
      return UNRELATED;
    }
    // The newer one may only say less: "Ann" after "Ann Lee".
    if (older.value().containsAll(newer.value())) {
      return MAY_CONTRADICT;
    }
    if (newer.values() == Values.ONE) {
      return CONTRADICTS;
    }
    boolean measured = !numbers(newer.value()).isEmpty() && !numbers(older.value()).isEmpty();
    if (measured && withoutNumbers(newer.value()).equals(withoutNumbers(older.value()))) {
      return CONTRADICTS;
    }
    return changes && newer.values() == Values.USUALLY_ONE ? CONTRADICTS : MAY_CONTRADICT;
  }

  /** Whether only numbers differ, and none of them is the name of a thing or the subject. */
  private static boolean differInMeasure(List<String> newer, List<String> older) {
    if (newer.size() != older.size()) {
      return false;
    }
    for (int i = 0; i < newer.size(); i++) {
      boolean measure =
          i > 0
              && isNumeric(newer.get(i))
              && isNumeric(older.get(i))
              && !Vocabulary.NUMBERED_THING.matcher(newer.get(i - 1)).matches();
      if (!measure && !newer.get(i).equals(older.get(i))) {
        return false;
      }
    }
    return true;
  }

  /**
   * Whether they start alike, and differ in one short stretch: "prefer dark mode", "light mode".
   */
  private static boolean differInChoice(List<String> newer, List<String> older) {
    int shortest = Math.min(newer.size(), older.size());
    int start = 0;
    while (start < shortest && newer.get(start).equals(older.get(start))) {
      start++;
    }
    int end = 0;
    while (start + end < shortest
        && newer.get(newer.size() - 1 - end).equals(older.get(older.size() - 1 - end))) {
      end++;
    }
    // What follows the choice says what it is a choice of; without it, "Python" and "vim" clash.
    int longest = Math.max(newer.size(), older.size());
    return start > 0
        && (end > 0 || start > 2)
        && start + end < shortest
        && longest - start - end <= LONGEST_CHOICE
        && !isNumeric(newer.get(start));
  }

  private static List<String> withoutStances(Clause clause) {
    return clause.terms().stream().filter(term -> !term.startsWith("~")).toList();
  }

  private static boolean likes(Clause clause) {
    return clause.terms().contains("~like");
  }

  private static List<String> holder(Clause clause) {
    return clause.terms().stream().takeWhile(term -> !term.equals("~like")).toList();
  }

  private static Set<String> topic(Clause clause) {
    return Set.copyOf(withoutStances(clause));
  }

  private static List<String> numbers(List<String> terms) {
    return terms.stream().filter(Comparison::isNumeric).toList();
  }

  private static boolean isNumeric(String term) {
    return Vocabulary.NUMERIC.matcher(term).matches();
  }

  private static List<String> sorted(List<String> terms) {
    return terms.stream().sorted().toList();
  }
}
