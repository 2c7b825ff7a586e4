package dev.muster.journal.wiring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.infra.EmbeddedKafka;
import dev.muster.kit.ServiceSettings;
import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import dev.muster.kit.streams.Delivery;
import dev.muster.kit.streams.Outbox;
import dev.muster.kit.streams.Projection;
import dev.muster.kit.streams.Projector;
import dev.muster.kit.streams.StreamsService;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Changelog;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicSetup;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.io.TempDir;

/** What every service's host does on a real broker, shown on a projector that counts. */
@Tag("full")
class ServiceRecoveryIT {
  private static final Projection<TaskRequest> COUNTS =
      new Projection<>("journal", Topic.REQUESTS, List.of(), ServiceRecoveryIT::counter);

  private static EmbeddedKafka kafka;
  private static Path kafkaFolder;

  @TempDir Path folder;
  private Connection connection;
  private Admin admin;
  private Producer<String, byte[]> producer;
  private long lastOffset;

  @BeforeAll
  static void startKafka(@TempDir Path logs) throws Exception {
    kafkaFolder = logs;
    kafka = EmbeddedKafka.start(logs, 0);
  }

  @AfterAll
  static void stopKafka() throws Exception {
    kafka.close();
  }

  @BeforeEach
  void connect(TestInfo test) {
    var namespace = new Namespace(test.getTestMethod().orElseThrow().getName());
    var brokers = Map.of("bootstrap.servers", kafka.bootstrapServers());
    connection = new Connection(namespace, brokers, RegistryClient.inMemory());
    new TopicSetup(connection).create();
    admin = connection.admin();
    producer = connection.producer();
  }

  @AfterEach
  void disconnect() {
    producer.close();
    admin.close();
  }

  @Test
  void withoutItsGroupItAppliesNothingTwiceAndNamesWhatWasDeleted() throws Exception {
    send("a", "count");
    try (var service = start("state")) {
      assertThat(count(service, "a")).isEqualTo(1);
    }
    deleteGroup();
    send("a", "count");
    try (var service = start("empty")) {
      assertThat(count(service, "a")).isEqualTo(2);
      assertThat(service.warnings()).isEmpty();
    }

    deleteGroup();
    send("a", "count");
    send("a", "count");
    var input = new TopicPartition(connection.name(Topic.REQUESTS), 0);
    admin.deleteRecords(Map.of(input, RecordsToDelete.beforeOffset(lastOffset))).all().get();
    try (var service = start("empty")) {
      assertThat(count(service, "a")).isEqualTo(3);
      assertThat(service.warnings()).singleElement().asString().contains("2 to 2 of " + input);
    }
  }

  @Test
  void anOldFolderBringsNoDeletedRowBack() throws Exception {
    send("gone", "count");
    try (var service = start("old")) {
      assertThat(count(service, "gone")).isEqualTo(1);
    }
    String changelog = Changelog.JOURNAL.topic(connection.namespace());
    try (var service = start("other")) {
      send("gone", "delete");
      assertThat(count(service, "gone")).isZero();

      // Days pass, for the log cleaner.
      set(ConfigResource.Type.BROKER, "", "log.cleaner.backoff.ms", "100");
      set(ConfigResource.Type.TOPIC, changelog, "delete.retention.ms", "0");
      set(ConfigResource.Type.TOPIC, changelog, "max.compaction.lag.ms", "1");
      await()
          .until(
              () -> {
                send("kept", "count");
                count(service, "kept");
                return !holds(changelog, keyOf("gone"));
              });
    }

    try (var service = start("old")) {
      assertThat(count(service, "kept")).isPositive();
      assertThat(count(service, "gone")).isZero();
    }
  }

  @Test
  void aCommitThatTimesOutCostsNeitherTheStoreNorACommand() throws Exception {
    var turnEnded = new AtomicBoolean();
    var watched =
        new Projection<>(
            "journal", Topic.REQUESTS, List.of(), store -> closing(counter(store), turnEnded));
    var impatient =
        Map.of(
            "producer.max.block.ms",
            "3000",
            "producer.interceptor.classes",
            OnWrite.class.getName());
    var settings = new ServiceSettings(folder, "local", "", 0, impatient);
    send("a", "count");
    try (var service = StreamsService.start(watched, connection, settings)) {
      assertThat(count(service, "a")).isEqualTo(1);
      Path store = folder.resolve(Changelog.JOURNAL.group(connection.namespace())).resolve("0_0");
      Path witness = Files.createFile(store.resolve("rocksdb/witness"));
      int port = Integer.parseInt(kafka.bootstrapServers().split(":")[1]);

      turnEnded.set(false);
      OnWrite.NEXT.set(kafka::close);
      send("a", "count");
      await().untilTrue(turnEnded);
      await().until(() -> !service.warnings().isEmpty());
      assertThat(service.warnings()).containsExactly("waits out an outage: TimeoutException");
      kafka = EmbeddedKafka.start(kafkaFolder, port);
      send("a", "count");

      assertThat(count(service, "a")).isEqualTo(3);
      assertThat(witness).exists();
      await().until(() -> service.warnings().isEmpty());
    }
  }

  @Test
  void aStoreThatLacksWhatItsGroupHasPassedDoesNotGoOn() throws Exception {
    send("a", "count");
    send("a", "count");
    var input = new TopicPartition(connection.name(Topic.REQUESTS), 0);
    String group = Changelog.JOURNAL.group(connection.namespace());
    var passed = Map.of(input, new OffsetAndMetadata(lastOffset));
    await().untilAsserted(() -> admin.alterConsumerGroupOffsets(group, passed).all().get());

    try (var service = start("state")) {
      await().until(() -> !service.isAlive());
      assertThat(service.problem().orElseThrow()).contains("its group has committed up to 1");
    }
    deleteGroup();
    try (var service = start("state")) {
      assertThat(count(service, "a")).isEqualTo(2);
    }
  }

  private static Projector<TaskRequest> closing(
      Projector<TaskRequest> projector, AtomicBoolean closed) {
    return new Projector<>() {
      @Override
      public void apply(TaskRequest request, Delivery delivery, Outbox outbox) {
        projector.apply(request, delivery, outbox);
      }

      @Override
      public void close() {
        closed.set(true);
      }
    };
  }

  private static Projector<TaskRequest> counter(Store store) {
    return (request, delivery, outbox) -> {
      Key key = keyOf(request.getTaskId());
      if (request.getGoal().equals("delete")) {
        store.delete(key);
      } else {
        store.putNumber(key, store.getNumber(key, 0) + 1);
      }
    };
  }

  private static Key keyOf(String name) {
    return Key.of('c').text(name);
  }

  private StreamsService start(String state) {
    return StreamsService.start(COUNTS, connection, ServiceSettings.local(folder.resolve(state)));
  }

  private void send(String name, String goal) throws Exception {
    var request = TaskRequest.newBuilder().setTaskId(name).setAgent("a").setGoal(goal).build();
    lastOffset = producer.send(connection.record(Topic.REQUESTS, null, request)).get().offset();
  }

  private long count(StreamsService service, String name) {
    return await()
        .until(
            () -> service.state().read(0, lastOffset, view -> view.getNumber(keyOf(name), 0)),
            count -> true);
  }

  private void deleteGroup() throws Exception {
    String group = Changelog.JOURNAL.group(connection.namespace());
    admin
        .removeMembersFromConsumerGroup(group, new RemoveMembersFromConsumerGroupOptions())
        .all()
        .get();
    await().untilAsserted(() -> admin.deleteConsumerGroups(Set.of(group)).all().get());
  }

  private void set(ConfigResource.Type type, String name, String key, String value)
      throws Exception {
    var change = new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET);
    admin
        .incrementalAlterConfigs(Map.of(new ConfigResource(type, name), List.of(change)))
        .all()
        .get();
  }

  private boolean holds(String topic, Key key) {
    var partition = new TopicPartition(topic, 0);
    String wanted = new String(key.bytes(), UTF_8);
    try (var consumer = connection.consumer(Map.of("fetch.max.wait.ms", 10))) {
      consumer.assign(List.of(partition));
      long end = consumer.endOffsets(List.of(partition)).get(partition);
      while (consumer.position(partition) < end) {
        for (var record : consumer.poll(Duration.ofMillis(50))) {
          if (record.key().equals(wanted)) {
            return true;
          }
        }
      }
      return false;
    }
  }

  private static ConditionFactory await() {
    return Awaitility.await()
        .pollDelay(Duration.ZERO)
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions();
  }
}
