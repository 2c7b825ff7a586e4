package dev.muster.journal.wiring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.muster.infra.EmbeddedKafka;
import dev.muster.infra.Ports;
import dev.muster.kit.ServiceSettings;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.journal.Abandoned;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.JournalPage;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicSetup;
import io.micronaut.context.ApplicationContext;
import io.micronaut.runtime.server.EmbeddedServer;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("full")
class JournalServiceIT {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  @TempDir static Path folder;
  private static EmbeddedKafka kafka;
  private static Connection connection;
  private static Producer<String, byte[]> producer;
  private static EmbeddedServer server;

  @BeforeAll
  static void start() throws Exception {
    kafka = EmbeddedKafka.start(folder.resolve("kafka"), 0);
    connection =
        new Connection(
            Namespace.DEFAULT,
            Map.of("bootstrap.servers", kafka.bootstrapServers()),
            RegistryClient.inMemory());
    new TopicSetup(connection).create(2, Optional.empty(), warning -> {});
    producer = connection.producer();
    server = instance("first");
  }

  @AfterAll
  static void stop() throws Exception {
    server.getApplicationContext().close();
    producer.close();
    kafka.close();
  }

  @Test
  void writerReadsItsOwnWritesPastARecordThatCannotBeRead() throws Exception {
    producer.send(new ProducerRecord<>(connection.name(Topic.JOURNAL), "a/b c+d", new byte[] {9}));
    for (int sequence = 1; sequence <= 20; sequence++) {
      RecordMetadata written = write("a/b c+d", sequence);

      JournalPage page = readAt(server, "a%2Fb%20c%2Bd", written);

      assertThat(page.getEntries()).hasSize(sequence);
    }
  }

  @Test
  void anyInstanceAnswersForEveryPartitionAndOneTakesOverFromTheOther() throws Exception {
    Map<String, RecordMetadata> written = Map.of("a", write("a", 1), "d", write("d", 1));
    assertThat(written.values()).extracting(RecordMetadata::partition).containsOnly(0, 1);
    EmbeddedServer second = instance("second");
    try {
      for (var task : written.entrySet()) {
        assertThat(readAt(second, task.getKey(), task.getValue()).getEntries()).hasSize(1);
        assertThat(readAt(server, task.getKey(), task.getValue()).getEntries()).hasSize(1);
      }
    } finally {
      second.getApplicationContext().close();
    }
    for (String task : written.keySet()) {
      assertThat(readAt(server, task, write(task, 2)).getEntries()).hasSize(2);
    }
  }

  @Test
  void everyErrorHasACodeAndNamesItsCause() throws Exception {
    assertThat(answer(server, "/api/v1/journals/nobody").body())
        .isEqualTo(
            "{\"error\":{\"code\":\"not_found\",\"message\":\"no journal of task 'nobody'\"}}");
    assertThat(answer(server, "/api/v1/journals/t?ofset=1").body())
        .contains("bad_request", "did you mean 'offset'?");
    assertThat(answer(server, "/api/v1/journals/t?offset=soon").statusCode()).isEqualTo(400);
    assertThat(answer(server, "/api/v1/journals/t?limit=0").body()).contains("from 1 to 1000");
    assertThat(answer(server, "/api/v1/nothing").body()).contains("\"code\":\"not_found\"");
  }

  private static EmbeddedServer instance(String name) throws Exception {
    int port = Ports.claim(0);
    ServiceSettings settings =
        new ServiceSettings(folder.resolve(name), name, "http://127.0.0.1:" + port, 0, Map.of());
    EmbeddedServer started =
        ApplicationContext.builder()
            .deduceEnvironment(false)
            .singletons(connection, settings)
            .properties(
                Map.of(
                    JournalWiring.ROLE,
                    true,
                    "micronaut.server.host",
                    "127.0.0.1",
                    "micronaut.server.port",
                    port))
            .run(EmbeddedServer.class);
    answer(started, "/health");
    return started;
  }

  private static RecordMetadata write(String task, int sequence) throws Exception {
    JournalEntry entry =
        JournalEntry.newBuilder()
            .setRef(new AttemptRef(task, 1L, 1))
            .setSequence(sequence)
            .setBody(new Abandoned(1, ""))
            .build();
    return producer.send(connection.record(Topic.JOURNAL, task, entry)).get();
  }

  private static JournalPage readAt(EmbeddedServer at, String task, RecordMetadata written) {
    String path =
        "/api/v1/journals/%s?partition=%d&offset=%d"
            .formatted(task, written.partition(), written.offset());
    return PlainJson.fromText(answer(at, path).body(), JournalPage.class);
  }

  /** The first reply that does not say "try again". */
  private static HttpResponse<String> answer(EmbeddedServer at, String path) {
    HttpRequest request =
        HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + at.getPort() + path)).build();
    return await()
        .pollDelay(Duration.ZERO)
        .atMost(PATIENCE)
        .until(
            () -> HTTP.send(request, HttpResponse.BodyHandlers.ofString()),
            reply -> reply.statusCode() != 503);
  }
}
