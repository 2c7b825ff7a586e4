package dev.muster.memory.govern;

import java.util.ArrayList;
import java.util.List;

/** The lists of ids inside a stored record, which must stay small. */
final class Lists {
  static final int MOST = 64;

  private Lists() {}

  /** With {@code id} at the end, and without the oldest if there would be too many. */
  static List<String> withLatest(List<String> ids, String id) {
    List<String> longer = new ArrayList<>(without(ids, id));
    longer.add(id);
    return List.copyOf(longer.subList(Math.max(0, longer.size() - MOST), longer.size()));
  }

  static List<String> without(List<String> ids, String id) {
    return ids.stream().filter(other -> !other.equals(id)).toList();
  }
}
