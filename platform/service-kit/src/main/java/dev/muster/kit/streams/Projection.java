package dev.muster.kit.streams;

import dev.muster.kit.metrics.Incidents;
import dev.muster.kit.store.Store;
import dev.muster.kit.store.StoreView;
import dev.muster.kit.streams.StreamsOutbox.Outgoing;
import dev.muster.schemas.topics.Changelog;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Bytes;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.processor.StreamPartitioner;
import org.apache.kafka.streams.processor.TopicNameExtractor;
import org.apache.kafka.streams.state.ReadOnlyKeyValueStore;
import org.apache.kafka.streams.state.Stores;

/**
 * The shape that every service has: one topic in, one RocksDB store, one projector, and any topics
 * out.
 *
 * @param name names the service's consumer group and changelog, so it never changes
 * @param outputs the topics that the projector writes, whose schema ids are learnt at the start
 * @param projectors makes the projector of one partition's store
 * @param gather how long a steady trickle of input gathers between two fetches
 */
public record Projection<C extends SpecificRecord>(
    String name,
    Topic<C> input,
    List<Topic<?>> outputs,
    Function<Store, Projector<C>> projectors,
    Duration gather) {

  /** The store's name. Its changelog is {@code <namespace>.<name>-state-changelog}. */
  public static final String STORE = "state";

  /** One that reads each command at once. */
  public Projection(
      String name,
      Topic<C> input,
      List<Topic<?>> outputs,
      Function<Store, Projector<C>> projectors) {
    this(name, input, outputs, projectors, Duration.ZERO);
  }

  /** Reads a store that a {@code TopologyTestDriver} gives. */
  public static StoreView view(ReadOnlyKeyValueStore<Bytes, byte[]> store) {
    return new StreamsView(store);
  }

  public Topology topology(Connection connection) {
    return topology(connection, new PendingCommits(), InputLog.WHOLE, new Incidents(name));
  }

  @SuppressWarnings("removal") // The partitioner's one abstract method is the deprecated one.
  Topology topology(
      Connection connection, PendingCommits pending, InputLog log, Incidents incidents) {
    connection.serde(input).prepare();
    outputs.forEach(topic -> connection.serde(topic).prepare());
    TopicNameExtractor<String, Outgoing> topics = (key, value, context) -> value.topic();
    StreamPartitioner<String, Outgoing> partitions =
        (topic, key, value, count) ->
            // A partition that does not exist would fail this command, and so all behind it.
            Optional.ofNullable(value.partition()).map(p -> Set.of(Math.floorMod(p, count)));
    Serializer<Outgoing> values = (topic, value) -> value.bytes();
    var bytes = Serdes.ByteArray().deserializer();
    return new Topology()
        .addSource("input", bytes, bytes, connection.name(input))
        .addProcessor(
            "projector",
            () -> new ProjectorHost<>(this, connection, pending, log, incidents),
            "input")
        .addStateStore(
            Stores.keyValueStoreBuilder(
                    Stores.persistentKeyValueStore(STORE), Serdes.Bytes(), Serdes.ByteArray())
                .withLoggingEnabled(Changelog.SETTINGS),
            "projector")
        .addStateStore(new BeforeCommit.Builder(), "projector")
        .addSink("output", topics, Serdes.String().serializer(), values, partitions, "projector");
  }
}
