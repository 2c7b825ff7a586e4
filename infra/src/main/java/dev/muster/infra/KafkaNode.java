package dev.muster.infra;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.yammer.metrics.core.Metric;
import com.yammer.metrics.core.MetricName;
import com.yammer.metrics.core.MetricsRegistryListener;
import com.yammer.metrics.core.Stoppable;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import kafka.server.BrokerServer;
import kafka.server.ControllerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.server.Server;
import kafka.server.SharedServer;
import kafka.server.StandardFaultHandlerFactory;
import org.apache.kafka.common.message.RequestHeaderData;
import org.apache.kafka.common.security.auth.KafkaPrincipal;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.controller.ControllerRequestContext;
import org.apache.kafka.raft.QuorumConfig;
import org.apache.kafka.server.ServerSocketFactory;
import org.apache.kafka.server.metrics.KafkaYammerMetrics;
import org.slf4j.LoggerFactory;

/**
 * A controller and its only broker, whose partitions never lose their leader while it runs.
 *
 * <p>Kafka takes a partition without a leader for a deleted one, and completes a transaction
 * without writing its marker there. Readers of committed records then wait for ever. A broker that
 * started while its dead predecessor was still registered would lead everything until that session
 * ran out, and then nothing, just as it finished the transactions that a crash left. So the
 * predecessor is removed first, and the settings rule out fencing and controlled shutdown.
 */
final class KafkaNode implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final Duration POLL = Duration.ofMillis(2);

  static {
    // Nothing reads the broker's rates, and working them out would wake a thread all the time.
    KafkaYammerMetrics.defaultRegistry()
        .addListener(
            new MetricsRegistryListener() {
              @Override
              public void onMetricAdded(MetricName name, Metric metric) {
                if (metric instanceof Stoppable rate) {
                  rate.stop();
                }
              }

              @Override
              public void onMetricRemoved(MetricName name) {}
            });
  }

  private final int id;
  private final ControllerServer controller;
  private final BrokerServer broker;

  /** The caller holds the folder's lock, so no other broker can be alive. */
  KafkaNode(KafkaConfig config) {
    id = config.nodeId();
    var folder =
        KafkaRaftServer.initializeLogDirs(config, LoggerFactory.getLogger(KafkaNode.class), "");
    var shared =
        new SharedServer(
            config,
            folder._1(),
            Time.SYSTEM,
            Server.initializeMetrics(config, Time.SYSTEM, folder._1().clusterId().orElseThrow()),
            completedFuture(QuorumConfig.parseVoterConnections(config.quorumConfig().voters())),
            List.of(),
            new StandardFaultHandlerFactory(),
            ServerSocketFactory.INSTANCE);
    broker = new BrokerServer(shared);
    controller = new ControllerServer(shared, KafkaRaftServer.configSchema(), folder._2());
  }

  void start() {
    controller.startup();
    try {
      removePredecessor();
      broker.startup();
    } catch (RuntimeException e) {
      controller.shutdown();
      throw e;
    }
  }

  @Override
  public void close() {
    broker.shutdown();
    controller.shutdown();
  }

  private void removePredecessor() {
    var metadata = controller.metadataCache();
    await(() -> !metadata.currentImage().isEmpty() && controller.controller().isActive());
    if (metadata.hasAliveBroker(id)) {
      var request =
          new ControllerRequestContext(
              new RequestHeaderData(), KafkaPrincipal.ANONYMOUS, OptionalLong.empty());
      controller.controller().unregisterBroker(request, id).join();
      await(() -> !metadata.hasAliveBroker(id));
    }
  }

  private static void await(BooleanSupplier condition) {
    long began = System.nanoTime();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - began > PATIENCE.toNanos()) {
        throw new IllegalStateException("Kafka's controller did not load its metadata");
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
  }
}
