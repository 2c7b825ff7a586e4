package dev.muster.system;

import dev.muster.infra.Ports;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.Uuid;

/**
 * Apache Kafka, once for each node. Each is a broker and a controller. A single one is of the
 * release that Muster ships, and several are of the one in {@code system-tests/kafka}.
 */
final class Brokers {
  private Brokers() {}

  /** Does not wait. {@code settings} come last, and clients use the listener {@code CLIENT}. */
  static List<Node> start(Path folder, int count, String settings) {
    String clusterId = Uuid.randomUuid().toString();
    int[] controllers = IntStream.range(0, count).map(id -> Node.freePort()).toArray();
    String voters =
        IntStream.range(0, count)
            .mapToObj(id -> id + "@" + Ports.LOOPBACK + ":" + controllers[id])
            .collect(Collectors.joining(","));
    List<Node> nodes = new ArrayList<>();
    for (int id = 0; id < count; id++) {
      String name = "broker-" + id;
      Path logs = folder.resolve(name);
      int port = Node.freePort();
      String own =
          """
          node.id=%d
          controller.quorum.voters=%s
          log.dirs=%s
          listeners=CLIENT://%4$s:%5$d,INTERNAL://%4$s:%6$d,CONTROLLER://%4$s:%7$d
          """
              .formatted(id, voters, logs, Ports.LOOPBACK, port, Node.freePort(), controllers[id]);
      Path file =
          Folders.write(folder.resolve(name + ".properties"), own + shared(count) + settings);
      String[] main = {BrokerMain.class.getName(), file.toString(), clusterId};
      nodes.add(
          new Node(
              name,
              logs,
              port,
              "Kafka Server started",
              () ->
                  count == 1
                      ? Node.java(name, folder, main)
                      : Node.javaOn(otherRelease(), name, folder, List.of(main))));
    }
    return nodes;
  }

  /** Kafka's defaults, but for fewer threads and partitions, and a quicker eye for a dead node. */
  private static String shared(int count) {
    return """
        process.roles=broker,controller
        controller.listener.names=CONTROLLER
        inter.broker.listener.name=INTERNAL
        listener.security.protocol.map=CLIENT:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
        auto.create.topics.enable=false
        offsets.topic.num.partitions=3
        offsets.topic.replication.factor=%1$d
        transaction.state.log.num.partitions=3
        transaction.state.log.replication.factor=%1$d
        transaction.state.log.min.isr=%2$d
        transaction.abort.timed.out.transaction.cleanup.interval.ms=2000
        broker.session.timeout.ms=6000
        broker.heartbeat.interval.ms=1000
        initial.broker.registration.timeout.ms=180000
        replica.lag.time.max.ms=10000
        group.initial.rebalance.delay.ms=0
        log.cleaner.dedupe.buffer.size=16777216
        num.network.threads=2
        num.io.threads=4
        background.threads=2
        group.coordinator.threads=1
        """
        .formatted(Math.min(count, 3), Math.min(count, 2));
  }

  private static String otherRelease() {
    Path tests = MusterProcess.CHECKOUT.resolve("system-tests");
    return Folders.read(tests.resolve("kafka/target/classpath.txt"))
        + ":"
        + tests.resolve("target/test-classes");
  }
}
