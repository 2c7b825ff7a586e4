package dev.muster.gateway.artifact;

import dev.muster.schemas.common.ArtifactIds;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Removes the artifacts that nothing refers to. One is needed if stored work names it, if it was
 * uploaded lately, or if an artifact that is needed names it.
 */
public final class ArtifactCollector implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(ArtifactCollector.class);
  private static final Duration FIRST_SWEEP = Duration.ofMinutes(10);
  private static final Duration SWEEP_EVERY = Duration.ofDays(1);

  /** What refers to the artifacts of a store. */
  public interface References {
    /** Notes in the store who uses it, and returns since when. It throws if others do too. */
    default Instant claimStore() throws IOException {
      return Instant.EPOCH;
    }

    Set<String> find();
  }

  private final BlobStore store;
  private final References references;
  private final Thread daily = Thread.ofPlatform().name("artifacts").daemon().unstarted(this::run);

  /** What each artifact names. Content never changes, so it is read once. */
  private final Map<String, Set<String>> named = new HashMap<>();

  public ArtifactCollector(BlobStore store, References references) {
    this.store = store;
    this.references = references;
  }

  /** From now on, sweeps once a day what was uploaded over a week ago. */
  public ArtifactCollector start() {
    daily.start();
    return this;
  }

  /** Removes every artifact that is not needed, and returns how many. */
  public synchronized int sweep(Instant uploadedBefore) throws IOException {
    Map<String, Instant> stored = store.list();
    return removeUnneeded(List.copyOf(stored.keySet()), stored, uploadedBefore);
  }

  /**
   * Removes these artifacts and those that they name, unless they are needed, and returns how many.
   * If it throws, it can be called again.
   */
  public synchronized int remove(Set<String> ids, Instant uploadedBefore) throws IOException {
    if (ids.isEmpty()) {
      return 0;
    }
    Map<String, Instant> stored = store.list();
    // Last first, so that after a failure those that are left still lead to each other.
    return removeUnneeded(reach(ids, stored).reversed(), stored, uploadedBefore);
  }

  @Override
  public void close() {
    daily.interrupt();
  }

  private int removeUnneeded(List<String> ids, Map<String, Instant> stored, Instant uploadedBefore)
      throws IOException {
    named.keySet().retainAll(stored.keySet());
    Set<String> roots = new HashSet<>();
    stored.entrySet().stream()
        .filter(each -> !each.getValue().isBefore(uploadedBefore))
        .forEach(each -> roots.add(each.getKey()));
    if (roots.containsAll(ids)) {
      return 0;
    }
    references.claimStore();
    roots.addAll(references.find());
    if (roots.containsAll(ids)) {
      return 0;
    }
    Set<String> needed = new HashSet<>(reach(roots, stored));
    int removed = 0;
    for (String id : ids) {
      if (!needed.contains(id) && store.deleteIfOlder(id, uploadedBefore)) {
        removed++;
      }
    }
    return removed;
  }

  /** The stored artifacts among these, and then all that they lead to. */
  private List<String> reach(Collection<String> ids, Map<String, Instant> stored)
      throws IOException {
    Set<String> seen = new HashSet<>(ids);
    List<String> reached = new ArrayList<>(ids.stream().filter(stored::containsKey).toList());
    for (int next = 0; next < reached.size(); next++) {
      for (String id : namedBy(reached.get(next))) {
        if (stored.containsKey(id) && seen.add(id)) {
          reached.add(id);
        }
      }
    }
    return reached;
  }

  private Set<String> namedBy(String id) throws IOException {
    if (!named.containsKey(id)) {
      Optional<BlobStore.Content> content = store.open(id);
      if (content.isPresent()) {
        try (InputStream bytes = content.get().bytes()) {
          named.put(id, Set.copyOf(ArtifactIds.in(bytes)));
        }
      }
    }
    return named.getOrDefault(id, Set.of());
  }

  private void run() {
    try {
      for (boolean first = true; ; first = false) {
        try {
          store.deleteSpooled(Instant.now().minus(SWEEP_EVERY));
          Instant weekAgo = Instant.now().minus(Topic.RETENTION);
          // Another installation that shares the store says so only once it is upgraded too.
          if (references.claimStore().isBefore(weekAgo) && !first) {
            LOG.info("Removed {} artifacts", sweep(weekAgo));
          }
        } catch (IOException | RuntimeException e) {
          LOG.warn("Artifacts that nothing refers to stay for now: {}", e.toString());
        }
        Thread.sleep(first ? FIRST_SWEEP : SWEEP_EVERY);
      }
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    }
  }
}
