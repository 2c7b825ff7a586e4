package dev.muster.gateway.artifact;

import dev.muster.schemas.common.ArtifactIds;
import dev.muster.schemas.topics.Changelog;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.GroupInput;
import dev.muster.schemas.topics.LogScanner;
import dev.muster.schemas.topics.Namespace;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * Finds the artifacts that stored work names. It reads the services' changelogs, and what they have
 * yet to apply, so the answer is whole also while a service is down.
 */
public final class ArtifactReferences implements ArtifactCollector.References {
  private record Entry(int partition, ByteBuffer key) {}

  private final Connection connection;
  private final BlobStore store;
  private final boolean embedded;

  /** The namespaces of an embedded broker share its artifacts, and nothing else can. */
  public ArtifactReferences(Connection connection, BlobStore store, boolean embedded) {
    this.connection = connection;
    this.store = store;
    this.embedded = embedded;
  }

  @Override
  public Instant claimStore() throws IOException {
    if (embedded) {
      return Instant.EPOCH;
    }
    String own;
    try (var admin = connection.admin()) {
      var cluster = admin.describeCluster().clusterId().toCompletionStage().toCompletableFuture();
      own = connection.namespace().qualify(cluster.join());
    }
    Map<String, Instant> others = new HashMap<>(store.register(own));
    Instant since = Objects.requireNonNullElseGet(others.remove(own), Instant::now);
    if (!others.isEmpty()) {
      throw new IOException(
          "the artifact store is shared with "
              + others.keySet()
              + ", whose references are unknown here; give each installation a folder or prefix"
              + " of its own, or delete the file in owners/ of one that is gone");
    }
    return since;
  }

  @Override
  public Set<String> find() {
    Set<String> ids = new HashSet<>();
    try (var scanner = new LogScanner(connection)) {
      for (Namespace each : embedded ? scanner.namespaces() : List.of(connection.namespace())) {
        find(scanner, each, ids);
      }
    }
    return ids;
  }

  /** In this order, a reference that moves on meanwhile is met further down. */
  private static void find(LogScanner scanner, Namespace namespace, Set<String> ids) {
    Map<String, Map<TopicPartition, Long>> unread = new LinkedHashMap<>();
    GroupInput.ofStores(namespace)
        .forEach(in -> unread.put(in.topic(), scanner.positions(in.group())));
    unread.forEach(
        (topic, from) ->
            scanner.scan(
                topic,
                from,
                record -> {
                  ids.addAll(record.value() == null ? Set.of() : ArtifactIds.in(record.value()));
                  return true;
                }));
    for (Changelog log : GroupInput.STORES) {
      Map<Entry, Set<String>> latest = new HashMap<>();
      scanner.scan(
          log.topic(namespace),
          Map.of(),
          record -> {
            Set<String> named = record.value() == null ? Set.of() : ArtifactIds.in(record.value());
            latest.compute(
                new Entry(record.partition(), ByteBuffer.wrap(record.key())),
                (entry, before) -> named.isEmpty() ? null : Set.copyOf(named));
            return true;
          });
      latest.values().forEach(ids::addAll);
    }
  }
}
