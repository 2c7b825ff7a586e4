package dev.muster.system;

import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.Network;
import org.testcontainers.containers.wait.strategy.Wait;
import org.testcontainers.kafka.KafkaContainer;

/** Muster's processes on Apache Kafka's image and Confluent's own registry. */
@Tag("containers")
class ContainersIT {
  private static final int REGISTRY_PORT = 8081;

  @TempDir Path folder;

  @Test
  void aBatchFinishesWithConfluentsRegistry() {
    WordBatch.project(folder, "");
    try (Network network = Network.newNetwork();
        var kafka = new KafkaContainer("apache/kafka:4.4.0");
        var registry = new GenericContainer<>("confluentinc/cp-schema-registry:8.3.1")) {
      kafka.withNetwork(network).withListener("kafka:19092").start();
      registry
          .withNetwork(network)
          .withEnv("SCHEMA_REGISTRY_HOST_NAME", "registry")
          .withEnv("SCHEMA_REGISTRY_LISTENERS", "http://0.0.0.0:" + REGISTRY_PORT)
          .withEnv("SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS", "PLAINTEXT://kafka:19092")
          .withExposedPorts(REGISTRY_PORT)
          .waitingFor(Wait.forHttp("/subjects").withStartupTimeout(Duration.ofMinutes(3)))
          .start();
      String url = "http://" + registry.getHost() + ":" + registry.getMappedPort(REGISTRY_PORT);

      try (Fleet fleet = Fleet.on(folder, kafka.getBootstrapServers(), url)) {
        fleet.applyTopics();
        fleet.serve("services", "scheduler journal ledger memory index gateway");
        fleet.worker("worker");
        fleet.awaitReady();

        WordBatch.assertFinished(
            fleet.muster("submit", WordBatch.task(folder, "words"), "--wait", "--json"));
        WordBatch.assertMeasured(fleet.muster("ledger", "export", "words"));
        fleet.muster("doctor").expectExit(0);
      }
    }
  }
}
