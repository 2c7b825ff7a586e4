package dev.muster.kit.streams;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.OwnedElsewhereException;
import dev.muster.kit.store.StoreView;
import dev.muster.schemas.common.Backoff;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StoreQueryParameters;
import org.apache.kafka.streams.StreamsMetadata;
import org.apache.kafka.streams.errors.InvalidStateStoreException;
import org.apache.kafka.streams.state.QueryableStoreTypes;
import org.jspecify.annotations.Nullable;

/**
 * Queries of what a service has committed. They block, so call them off the event loop.
 *
 * <p>A query of a partition that another instance owns throws {@link OwnedElsewhereException},
 * which forwards the HTTP request. One that cannot be answered in time throws a 503.
 */
public final class CommittedState {
  private static final Duration PATIENCE = Duration.ofSeconds(5);
  private static final Backoff POLLING =
      Backoff.linear(Duration.ofMillis(1), Duration.ofMillis(50));
  private static final int MOST_REREADS = 5;

  private final String name;
  private final KafkaStreams streams;
  private final int partitions;
  private final String ownUrl;
  private final PendingCommits pending;

  CommittedState(
      String name, KafkaStreams streams, int partitions, String ownUrl, PendingCommits pending) {
    this.pending = pending;
    this.name = name;
    this.streams = streams;
    this.partitions = partitions;
    this.ownUrl = ownUrl;
  }

  static int partitionsOf(Topic<?> topic, Connection connection) {
    try (Consumer<String, byte[]> consumer = connection.consumer()) {
      // A topic that was created a moment ago may not have reached this broker yet.
      for (int tries = 1; tries < 200; tries++) {
        int count = consumer.partitionsFor(connection.name(topic)).size();
        if (count > 0) {
          return count;
        }
        LockSupport.parkNanos(POLLING.delay(tries).toNanos());
      }
    }
    throw new IllegalStateException("the topic " + connection.name(topic) + " does not exist");
  }

  public int partitions() {
    return partitions;
  }

  /** The partition to which a producer sends this key. */
  public int partitionOf(String key) {
    return Utils.toPositive(Utils.murmur2(key.getBytes(UTF_8))) % partitions;
  }

  public <T> T read(String key, Function<StoreView, T> query) {
    return read(partitionOf(key), null, query);
  }

  /** Reads the key's partition once it has applied the command at {@code offset}, if given. */
  public <T> T read(String key, @Nullable Long offset, Function<StoreView, T> query) {
    return read(partitionOf(key), offset, query);
  }

  /** Without an offset, it waits for what the service has applied and is about to commit. */
  public <T> T read(int partition, @Nullable Long offset, Function<StoreView, T> query) {
    long needed = offset == null ? Long.MAX_VALUE : offset;
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    String why;
    int tries = 0;
    do {
      try {
        StoreView view = view(partition);
        long committed = applied(view);
        if (offset == null) {
          // Only a read shows that the store is here, and so that a takeover has set this.
          // It goes down again when a command turns out to be routine.
          needed = Math.min(needed, pending.applied(partition));
        }
        if (committed >= needed) {
          return readSteadily(view, query);
        }
        pending.ask(partition);
        why = "has not yet applied offset " + needed + " of partition " + partition;
      } catch (InvalidStateStoreException e) {
        Optional<URI> owner = ownerOf(partition);
        if (owner.isPresent()) {
          throw new OwnedElsewhereException(owner.get());
        }
        why = "is starting or restoring its state";
      }
      LockSupport.parkNanos(POLLING.delay(++tries).toNanos());
    } while (System.nanoTime() - deadline < 0 && !Thread.currentThread().isInterrupted());
    throw ApiException.unavailable("the " + name + " service " + why + "; try again");
  }

  /** The answer if this instance can give one at once. */
  public <T> Optional<T> readIfHere(int partition, Function<StoreView, T> query) {
    try {
      return Optional.of(readSteadily(view(partition), query));
    } catch (InvalidStateStoreException e) {
      return Optional.empty();
    }
  }

  /** A commit between two reads can make sound state look broken, so such a failure is retried. */
  private static <T> T readSteadily(StoreView view, Function<StoreView, T> query) {
    for (int tries = 1; ; tries++) {
      long before = applied(view);
      try {
        return query.apply(view);
      } catch (RuntimeException e) {
        if (tries == MOST_REREADS || applied(view) == before) {
          throw e;
        }
      }
    }
  }

  private static long applied(StoreView view) {
    return view.getNumber(InputPosition.APPLIED, -1);
  }

  private StoreView view(int partition) {
    if (!streams.state().isRunningOrRebalancing()) {
      throw new InvalidStateStoreException("not running");
    }
    var type = QueryableStoreTypes.<Bytes, byte[]>keyValueStore();
    return new StreamsView(
        streams.store(
            StoreQueryParameters.fromNameAndType(Projection.STORE, type).withPartition(partition)));
  }

  private Optional<URI> ownerOf(int partition) {
    if (ownUrl.isEmpty() || !streams.state().isRunningOrRebalancing()) {
      return Optional.empty();
    }
    URI own = URI.create(ownUrl);
    return streams.streamsMetadataForStore(Projection.STORE).stream()
        .filter(each -> each.topicPartitions().stream().anyMatch(p -> p.partition() == partition))
        .map(StreamsMetadata::hostInfo)
        .map(host -> URI.create(own.getScheme() + "://" + host.host() + ":" + host.port()))
        .filter(owner -> !owner.getAuthority().equals(own.getAuthority()))
        .findFirst();
  }
}
