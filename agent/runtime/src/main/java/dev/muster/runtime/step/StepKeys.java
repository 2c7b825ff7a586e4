package dev.muster.runtime.step;

import dev.muster.schemas.journal.Keyed;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** The keyed steps that the journal has and that this attempt has not asked for yet. */
final class StepKeys {
  private final Map<String, Map<String, Deque<Keyed>>> groups = new HashMap<>();
  private final Set<Integer> givenBack = new HashSet<>();

  StepKeys(List<Keyed> recorded) {
    recorded.forEach(key -> equalTo(key.getGroup(), key.getHash()).addLast(key));
  }

  boolean has(String group, String hash) {
    return !equalTo(group, hash).isEmpty();
  }

  /** Of equal requests, the first gets the first step, the second the second, and so on. */
  Optional<Keyed> take(String group, String hash) {
    return Optional.ofNullable(equalTo(group, hash).pollFirst());
  }

  /** The next equal request gets this step again. */
  void giveBack(Keyed key) {
    givenBack.add(key.getNumber());
    equalTo(key.getGroup(), key.getHash()).addFirst(key);
  }

  /** Their numbers. */
  Stream<Integer> unasked(String group) {
    return groups.getOrDefault(group, Map.of()).values().stream()
        .flatMap(Deque::stream)
        .map(Keyed::getNumber)
        .filter(number -> !givenBack.contains(number));
  }

  boolean hasUnasked(String group) {
    return unasked(group).findAny().isPresent();
  }

  private Deque<Keyed> equalTo(String group, String hash) {
    return groups
        .computeIfAbsent(group, unused -> new HashMap<>())
        .computeIfAbsent(hash, unused -> new ArrayDeque<>(1));
  }
}
