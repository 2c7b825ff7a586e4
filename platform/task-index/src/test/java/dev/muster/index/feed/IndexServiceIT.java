package dev.muster.index.feed;

import static dev.muster.index.projection.History.request;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.index.projection.History;
import dev.muster.index.store.CostTotals;
import dev.muster.index.store.TaskFilter;
import dev.muster.index.store.TaskSearch;
import dev.muster.index.store.TimeSpan;
import dev.muster.infra.EmbeddedKafka;
import dev.muster.kit.http.ApiException;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.erasure.ErasedTask;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.PartErased;
import dev.muster.schemas.index.IndexedTask;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.schemas.topics.TopicSetup;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.lucene.util.IOFunction;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class IndexServiceIT {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  private static EmbeddedKafka kafka;

  @TempDir private Path folder;

  @BeforeAll
  static void start(@TempDir Path data) throws IOException {
    kafka = EmbeddedKafka.start(data, 0);
  }

  @AfterAll
  static void stop() {
    kafka.close();
  }

  @Test
  void itFillsItselfAndIsRebuiltOnceItsInputsAndItsFilesAreGone() throws Exception {
    try (var history = new Published("rebuilt")) {
      history.submit(request("queued", "b").setGoal("Wait."));
      history.work("early", "ann");
      try (var index = history.index("first")) {
        assertThat(ids(index, new TaskFilter().text("wait"))).containsExactly("queued");
      }
      history.work("late", "ann");
      try (var index = history.index("second")) {
        assertThat(costs(index, "agent")).containsExactly("a 20");
      }
      history.deleteInputs();
      Files.writeString(
          Files.createDirectories(folder.resolve("broken/rebuilt.index")).resolve("segments_1"),
          "no");
      history.start("queued", 0);
      history.call("queued", 1, "m", 0, 5);

      for (String copy : List.of("first", "wiped", "broken")) {
        try (var index = history.index(copy)) {
          assertThat(ids(index, new TaskFilter())).containsExactly("late", "early", "queued");
          assertThat(costs(index, "agent")).containsExactly("a 20", "b 5");
          assertThat(index.warnings()).isEmpty();
        }
      }
    }
  }

  @Test
  void twoInstancesBothAnswerAndCountNothingTwice() {
    try (var history = new Published("twins");
        var one = history.index("one");
        var other = history.index("other")) {
      for (int task = 1; task <= 3; task++) {
        history.work("t" + task, "ann");
        assertThat(costs(one, "agent")).containsExactly("a " + 10 * task);
        assertThat(costs(other, "agent")).containsExactly("a " + 10 * task);
      }
    }
  }

  @Test
  void anErasedUserLeavesEveryQueryAndFileAndNoRebuildBringsThemBack() throws IOException {
    try (var history = new Published("erased")) {
      history.work("zqxjkv", "zqxjkv");
      history.work("unlisted", "zqxjkv");
      history.work("kept", "bob");
      try (var index = history.index("state")) {
        assertThat(costs(index, "user")).containsExactly("zqxjkv 20", "bob 10");
      }
      assertThat(filesOf("state")).contains("zqxjkv");

      var task =
          new ErasedTask(Hashes.sha256("zqxjkv"), history.ref("zqxjkv").getIncarnation(), "");
      history.emit("zqxjkv", new Erased(7L, List.of(task), List.of()));
      history.emit(
          null, Erasure.newBuilder().setId(7).setUserHash(Hashes.sha256("zqxjkv")).build());

      for (String copy : List.of("state", "wiped")) {
        try (var index = history.index(copy)) {
          assertThat(ids(index, new TaskFilter())).containsExactly("kept");
          assertThat(costs(index, "user")).containsExactly(" 20", "bob 10");
          assertThat(costs(index, "agent")).containsExactly("a 30");
          await().atMost(PATIENCE).until(() -> !history.confirmations().isEmpty());
          assertThat(filesOf(copy)).doesNotContain("zqxjkv");
        }
      }
      assertThat(history.confirmations()).containsExactly(new PartErased(7L, "index", 0, 2L));
    }
  }

  private String filesOf(String copy) throws IOException {
    var bytes = new StringBuilder();
    try (Stream<Path> files = Files.walk(folder.resolve(copy))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        bytes.append(Files.readString(file, ISO_8859_1));
      }
    }
    return bytes.toString();
  }

  private static List<String> ids(IndexService index, TaskFilter filter) {
    return ask(index, search -> search.tasks(filter, null, 9)).getTasks().stream()
        .map(IndexedTask::getTaskId)
        .toList();
  }

  private static List<String> costs(IndexService index, String by) {
    return ask(index, search -> search.costs(new CostTotals(by, TimeSpan.ALWAYS, false))).stream()
        .map(group -> group.getGroup() + " " + group.getTokens())
        .toList();
  }

  /** The first answer must be right, but a busy machine may not give one at the first try. */
  private static <T> T ask(IndexService index, IOFunction<TaskSearch, T> query) {
    return await()
        .atMost(PATIENCE)
        .ignoreException(ApiException.class)
        .until(() -> index.search(query), Objects::nonNull);
  }

  private final class Published extends History implements AutoCloseable {
    private final Connection connection;
    private final Producer<String, byte[]> producer;

    Published(String namespace) {
      var brokers = Map.of("bootstrap.servers", kafka.bootstrapServers());
      connection = new Connection(new Namespace(namespace), brokers, RegistryClient.inMemory());
      new TopicSetup(connection).create(2, Optional.empty(), warning -> {});
      producer = connection.producer();
    }

    IndexService index(String copy) {
      return IndexService.start(connection, folder.resolve(copy));
    }

    void work(String id, String user) {
      submit(request(id, "a").setUser(user));
      start(id, 0);
      call(id, 1, "m", 0, 10);
      endAttempt(id, 10);
      succeed(id, "Done.");
    }

    void deleteInputs() throws ExecutionException, InterruptedException {
      try (var admin = connection.admin()) {
        for (Topic<?> topic : List.of(Topic.ADMISSION, Topic.DECISIONS, Topic.JOURNAL)) {
          for (var each : producer.partitionsFor(connection.name(topic))) {
            var partition = new TopicPartition(each.topic(), each.partition());
            admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(-1))).all().get();
          }
        }
      }
    }

    List<Object> confirmations() {
      List<Object> found = new ArrayList<>();
      try (var reader = new TopicReader(connection, Topic.ERASURES)) {
        reader.seek(0);
        while (!reader.isCaughtUp()) {
          reader
              .poll(Duration.ofMillis(100))
              .forEach(record -> found.add(connection.decode(Topic.ERASURES, record).getBody()));
        }
      }
      return found;
    }

    @Override
    protected long admit(Object command) {
      return send(connection.record(Topic.ADMISSION, null, new Command(null, null, command)));
    }

    @Override
    protected void decide(Event event) {
      send(connection.record(Topic.DECISIONS, event.getTaskId(), event));
    }

    @Override
    protected void journal(JournalEntry entry) {
      send(connection.record(Topic.JOURNAL, entry.getRef().getTaskId(), entry));
    }

    private long send(ProducerRecord<String, byte[]> record) {
      try {
        return producer.send(record).get().offset();
      } catch (ExecutionException | InterruptedException e) {
        throw new IllegalStateException(e);
      }
    }

    @Override
    public void close() {
      producer.close();
    }
  }
}
