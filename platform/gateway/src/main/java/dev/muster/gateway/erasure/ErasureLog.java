package dev.muster.gateway.erasure;

import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.erasure.ErasedTask;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.ErasureEntry;
import dev.muster.schemas.erasure.ErasureFinished;
import dev.muster.schemas.erasure.OwnersNoted;
import dev.muster.schemas.erasure.PartErased;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What the erasures topic says of each erasure. An entry that comes twice changes nothing. */
final class ErasureLog {
  private static final class Progress {
    final Set<ErasedTask> tasks = new HashSet<>();
    final Set<String> artifacts = new HashSet<>();
    final Map<String, Map<Integer, Long>> parts = new HashMap<>();
    @Nullable Instant finishedAt;
  }

  private final Map<Long, Erasure> erasures = new LinkedHashMap<>();
  private final Map<Long, Progress> progress = new HashMap<>();
  private boolean ownersNoted;

  synchronized void add(ErasureEntry entry) {
    switch (entry.getBody()) {
      case Erasure erasure -> erasures.putIfAbsent(erasure.getId(), erasure);
      case Erased found when of(found.getErasureId()).finishedAt == null -> {
        of(found.getErasureId()).tasks.addAll(found.getTasks());
        of(found.getErasureId()).artifacts.addAll(found.getArtifacts());
      }
      case PartErased part ->
          of(part.getErasureId())
              .parts
              .computeIfAbsent(part.getService(), service -> new HashMap<>())
              .putIfAbsent(part.getPartition(), part.getRemoved());
      case ErasureFinished end when of(end.getErasureId()).finishedAt == null -> {
        Progress finished = of(end.getErasureId());
        finished.finishedAt = end.getAt();
        finished.tasks.clear();
        finished.artifacts.clear();
      }
      case OwnersNoted noted -> ownersNoted = true;
      default -> {}
    }
    notifyAll();
  }

  synchronized boolean areOwnersNoted() {
    return ownersNoted;
  }

  /** The oldest first. */
  synchronized List<Erasure> erasures() {
    return List.copyOf(erasures.values());
  }

  synchronized List<Erasure> unfinished() {
    return erasures.values().stream().filter(each -> finishedAt(each) == null).toList();
  }

  synchronized @Nullable Instant finishedAt(Erasure erasure) {
    return of(erasure.getId()).finishedAt;
  }

  synchronized List<ErasedTask> tasks(Erasure erasure) {
    return List.copyOf(of(erasure.getId()).tasks);
  }

  synchronized Set<String> artifacts(Erasure erasure) {
    return Set.copyOf(of(erasure.getId()).artifacts);
  }

  /** How many of a service's partitions have done their part. */
  synchronized int partsDone(Erasure erasure, String service) {
    return of(erasure.getId()).parts.getOrDefault(service, Map.of()).size();
  }

  synchronized Map<String, Long> removed(Erasure erasure) {
    Map<String, Long> removed = new TreeMap<>();
    of(erasure.getId())
        .parts
        .forEach(
            (service, parts) -> parts.values().forEach(n -> removed.merge(service, n, Long::sum)));
    return removed;
  }

  /** Waits until the entries have made a condition true. */
  synchronized void await(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      wait();
    }
  }

  private Progress of(long id) {
    return progress.computeIfAbsent(id, unused -> new Progress());
  }
}
