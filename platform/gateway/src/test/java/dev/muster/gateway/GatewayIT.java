package dev.muster.gateway;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.gateway.TestGateway.Reply;
import dev.muster.infra.EmbeddedKafka;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Answer;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Progressed;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.journal.Fence;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.schemas.topics.TopicSetup;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.producer.Producer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Writes and event streams on a real broker, with the test in the scheduler's place. */
@Tag("full")
@Timeout(120)
class GatewayIT {
  private static final int REPLAY_LIMIT = 500;
  private static final String SECRET = "operator-secret-0123456789";
  private static final String BEARER = "Bearer " + SECRET;

  private static EmbeddedKafka kafka;
  private static Connection connection;
  private static Producer<String, byte[]> producer;
  private static TestGateway gateway;

  @BeforeAll
  static void start(@TempDir Path folder) throws Exception {
    kafka = EmbeddedKafka.start(folder.resolve("kafka"), 0);
    connection =
        new Connection(
            Namespace.DEFAULT,
            Map.of("bootstrap.servers", kafka.bootstrapServers()),
            RegistryClient.inMemory());
    new TopicSetup(connection).create();
    producer = connection.producer();
    gateway =
        new TestGateway(
            connection,
            folder.resolve("artifacts"),
            Map.of(
                "muster.tokens",
                "on-call:submit,read,operate,approve:" + SECRET,
                "muster.events.replay-limit",
                REPLAY_LIMIT,
                "muster.events.stall-limit",
                "3s"));
  }

  @AfterAll
  static void stop() throws Exception {
    gateway.close();
    producer.close();
    kafka.close();
  }

  @Test
  void approvalCarriesItsPrincipalAndRepliesWithTheReceipt() throws Exception {
    Exchange exchange = operate("/approvals/a%231/deny", "{\"note\": \"no\"}", "k", null);

    assertThat(exchange.command.getBody()).isEqualTo(new Answer("a#1", false, "no"));
    assertThat(exchange.command.getPrincipal()).isEqualTo("on-call");
    assertThat(exchange.reply.body().path("message").asText()).isEqualTo("the answer");
  }

  @Test
  void refusalKeepsItsCodeAndMessage() throws Exception {
    Exchange exchange = operate("/tasks/a%2Fb%20c%2Bd%3B/stop", "", "k", RefusalCode.WRONG_STATE);

    assertThat(exchange.command.getBody()).isEqualTo(new Stop("a/b c+d;", null));
    assertThat(exchange.reply.status()).isEqualTo(409);
    assertThat(exchange.reply.body().at("/error/code").asText()).isEqualTo("wrong_state");
    assertThat(exchange.reply.message()).isEqualTo("the answer");
  }

  @Test
  void idempotencyKeyNamesOneCommand() throws Exception {
    String id = operate("/runs/r/stop", "", "same", null).command.getId();

    assertThat(operate("/runs/r/stop", "", "same", null).command.getId()).isEqualTo(id);
    assertThat(operate("/runs/r/stop", "", "other", null).command.getId()).isNotEqualTo(id);
    assertThat(operate("/runs/q/stop", "", "same", null).command.getId()).isNotEqualTo(id);
  }

  @Test
  void badBodiesAreRefusedWithTheirCause() throws Exception {
    assertThat(post("/tasks/t/resume", "{\"budget\": {\"tokns\": 5}}").message())
        .contains("'tokens'");
    assertThat(post("/tasks/t/messages", "{\"txt\": \"hi\"}").message()).contains("'text'");
    assertThat(post("/tasks", "{\"agent\": ").message()).contains("not valid JSON");
    assertThat(post("/tasks", "{\"agent\": \" \", \"goal\": \"g\"}").status()).isEqualTo(400);
    String huge = "{\"agent\": \"a\", \"goal\": \"" + "x".repeat(300_000) + "\"}";
    assertThat(post("/tasks", huge).status()).isEqualTo(413);
    assertThat(
            gateway.call("GET", "/api/v1/events?type=Reprt", "", "Authorization", BEARER).message())
        .contains("'Report'");
  }

  @Test
  void streamFiltersAndResumesAfterTheLastEventSeen() throws Exception {
    long seen;
    try (var first = new Frames("/events?run=mine")) {
      assertThat(first.next().type).isEqualTo("snapshot");
      progress("theirs", "skipped");
      progress("mine", "one");
      Frame frame = first.next();
      assertThat(frame.summary()).isEqualTo("one");
      seen = frame.id;
    }
    progress("mine", "two");

    try (var second = new Frames("/events?run=mine", "Last-Event-ID", String.valueOf(seen))) {
      assertThat(second.next().data.path("missed").asBoolean()).isFalse();
      Frame frame = second.next();
      assertThat(frame.summary()).isEqualTo("two");
      assertThat(frame.id).isGreaterThan(seen);
    }
  }

  @Test
  void replayIsBoundedAndSaysWhenSomethingWasMissed() throws Exception {
    for (int i = 0; i < REPLAY_LIMIT + 10; i++) {
      progress("long", String.valueOf(i));
    }
    producer.flush();

    try (var frames = new Frames("/events?run=long&after=-1")) {
      assertThat(frames.next().data.path("missed").asBoolean()).isTrue();
      assertThat(frames.next().summary()).isEqualTo("10");
    }
  }

  @Test
  void clientThatNeverReadsIsDroppedAndMissesNothingOnItsReturn() throws Exception {
    int events = 300;
    try (var idle = new Socket();
        var reading = new Frames("/events?run=flood")) {
      long before = reading.next().id;
      idle.setReceiveBufferSize(4096);
      idle.connect(
          new InetSocketAddress(InetAddress.getLoopbackAddress(), gateway.server().getPort()));
      String request =
          "GET /api/v1/events?after=%d HTTP/1.1\r\nHost: localhost\r\nAuthorization: %s\r\n\r\n";
      idle.getOutputStream().write(request.formatted(before, BEARER).getBytes(US_ASCII));

      for (int i = 0; i < events; i++) {
        progress("flood", i + " " + "x".repeat(50_000));
        assertThat(reading.next().summary()).startsWith(i + " ");
      }
      await().atMost(Duration.ofSeconds(60)).until(() -> isReset(idle));

      try (var back = new Frames("/events?run=flood", "Last-Event-ID", String.valueOf(before))) {
        assertThat(back.next().data.path("missed").asBoolean()).isFalse();
        for (int i = 0; i < events; i++) {
          assertThat(back.next().summary()).startsWith(i + " ");
        }
      }
    }
  }

  @Test
  void oneTasksJournalIsASeparateStream() throws Exception {
    try (var frames = new Frames("/events/journal?task=t7")) {
      frames.next();
      for (int i = 0; i < 10; i++) {
        var entry =
            JournalEntry.newBuilder()
                .setRef(new AttemptRef("t" + i, 0L, 1))
                .setBody(Fence.newBuilder().build())
                .build();
        var unused = producer.send(connection.record(Topic.JOURNAL, "t" + i, entry));
      }

      Frame frame = frames.next();
      assertThat(frame.type).isEqualTo("Fence");
      assertThat(frame.data.at("/ref/task_id").asText()).isEqualTo("t7");
    }
  }

  /** Writing is the only way to see a closed peer without reading what it sent. */
  private static boolean isReset(Socket socket) {
    try {
      socket.getOutputStream().write("\r\n".getBytes(US_ASCII));
      return false;
    } catch (IOException e) {
      return true;
    }
  }

  private static Reply post(String path, String body) throws Exception {
    return gateway.call("POST", "/api/v1" + path, body, "Authorization", BEARER);
  }

  private static Exchange operate(String path, String body, String key, @Nullable RefusalCode code)
      throws Exception {
    try (var control = new TopicReader(connection, Topic.CONTROL)) {
      String[] headers = {"Authorization", BEARER, "Idempotency-Key", key};
      var reply = new FutureTask<>(() -> gateway.call("POST", "/api/v1" + path, body, headers));
      Thread.ofVirtual().start(reply);
      ConsumerRecords<String, byte[]> records = control.poll(Duration.ofSeconds(60));
      Command command = connection.decode(Topic.CONTROL, records.iterator().next());
      decide(null, new Ack(command.getId(), code, "the answer"));
      return new Exchange(command, reply.get());
    }
  }

  private static void progress(String run, String summary) {
    decide(run, new Progressed(summary, null, null));
  }

  private static void decide(@Nullable String run, Object body) {
    var event = new Event(0L, 0, 0L, run, run, null, body, null);
    String key = body instanceof Ack ack ? ack.getCommandId() : run;
    var unused = producer.send(connection.record(Topic.DECISIONS, key, event));
  }

  private record Exchange(Command command, Reply reply) {}

  private record Frame(long id, String type, JsonNode data) {
    String summary() {
      return data.at("/body/summary").asText();
    }
  }

  private static final class Frames implements AutoCloseable {
    private final Stream<String> body;
    private final Iterator<String> lines;

    Frames(String path, String... headers) throws Exception {
      var request = gateway.request("/api/v1" + path, headers).header("Authorization", BEARER);
      body = gateway.http.send(request.build(), BodyHandlers.ofLines()).body();
      lines = body.iterator();
    }

    Frame next() {
      String id = lines.next();
      String type = lines.next();
      if (type.isEmpty()) {
        return next();
      }
      var frame =
          new Frame(
              Long.parseLong(valueOf(id)), valueOf(type), PlainJson.parse(valueOf(lines.next())));
      assertThat(lines.next()).isEmpty();
      return frame;
    }

    private static String valueOf(String line) {
      return line.substring(line.indexOf(": ") + 2);
    }

    @Override
    public void close() {
      body.close();
    }
  }
}
