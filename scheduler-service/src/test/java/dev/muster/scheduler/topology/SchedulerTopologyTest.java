package dev.muster.scheduler.topology;

import static dev.muster.scheduler.Commands.join;
import static dev.muster.scheduler.Commands.submit;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.scheduler.Commands;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Evicted;
import dev.muster.schemas.admission.Leave;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.Tick;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.journal.Fence;
import dev.muster.schemas.journal.Forget;
import dev.muster.schemas.ledger.FenceAttempt;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.test.TestRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SchedulerTopologyTest {
  private static final Instant START = Instant.parse("2026-01-01T00:00:00Z");

  private final Connection connection =
      new Connection(Namespace.DEFAULT, Map.of(), RegistryClient.inMemory());
  private final TopologyTestDriver driver;

  SchedulerTopologyTest(@TempDir Path state) {
    Properties settings = new Properties();
    settings.put(StreamsConfig.STATE_DIR_CONFIG, state.toString());
    driver = new TopologyTestDriver(Scheduler.PROJECTION.topology(connection), settings, START);
  }

  @AfterEach
  void close() {
    driver.close();
  }

  @Test
  void dispatchGoesToItsWorkerAndTheReportToItsRun() {
    send(join(0, 1));
    send(submit("t"));

    Dispatch dispatch = dispatched();
    send(Commands.succeed(dispatch.getRef(), dispatch.getInputHash()));

    TestRecord<String, Report> report = read(Topic.REPORTS).getFirst();
    assertThat(report.key()).isEqualTo("t");
    assertThat(report.headers().lastHeader(Topic.KIND_HEADER).value())
        .asString(UTF_8)
        .isEqualTo("root");
    assertThat(read(Topic.DECISIONS))
        .map(record -> record.key() + " " + record.value().getBody().getClass().getSimpleName())
        .containsSubsequence("join Ack", "t Accepted", "t Dispatch", "t Report", "end-t Ack");
  }

  @Test
  void workerThatNamesAPartitionThatDoesNotExistBlocksNothing() {
    send(join(41, 1));
    send(submit("t"));

    assertThat(dispatched().getRef().getTaskId()).isEqualTo("t");
  }

  @Test
  void lostAttemptIsFencedInItsJournalAndItsLedger() {
    send(join(0, 1));
    send(submit("t"));

    send(Commands.of(new Leave(Commands.WORKER)));

    var journal = read(Topic.JOURNAL).getFirst();
    var ledger = read(Topic.LEDGER_COMMANDS).getFirst();
    assertThat(journal.key()).isEqualTo("t");
    assertThat(journal.value().getBody()).isInstanceOf(Fence.class);
    assertThat(ledger.key()).isEqualTo("t");
    assertThat(ledger.value().getAction()).isInstanceOf(FenceAttempt.class);
    assertThat(ledger.value().getAuthor().getAttempt()).isEqualTo(1);
  }

  @Test
  void conflictsAndApprovalsReachTheirPublicTopics() {
    send(join(0, 1));
    send(submit("t"));
    TaskRequest other = Commands.request("t");
    other.setGoal("Something else.");
    AskPermit.Builder ask = AskPermit.newBuilder().setWorkerId(Commands.WORKER).setCallKey("1");

    send(Commands.of(RequestCheck.check(other)));
    send(
        Commands.of(
            ask.setRef(dispatched().getRef()).setTool("pay").setApprovalMs(9_000L).build()));

    assertThat(read(Topic.REJECTIONS))
        .map(TestRecord::value)
        .map(Rejection::getCode)
        .containsExactly(RefusalCode.CONFLICT);
    assertThat(read(Topic.APPROVALS)).map(TestRecord::key).containsExactly("t");
  }

  @Test
  void recordsThatAreNoCommandOrTooLargeAreRefusedAndBlockNothing() {
    sendBytes(new byte[] {1, 2, 3});
    send(new Command("x".repeat(Limits.RECORD_BYTES - 100), null, new Stop("t", null)));
    send(submit("t"));

    assertThat(read(Topic.DECISIONS))
        .map(record -> record.value().getBody())
        .map(body -> body instanceof Ack ack ? ack.getMessage() : body.getClass().getSimpleName())
        .containsExactly("the record is not a command", "the command is too large", "Accepted");
  }

  @Test
  void idleSchedulerSendsNoTicks() {
    driver.advanceWallClockTime(Duration.ofMinutes(5));

    assertThat(read(Topic.ADMISSION)).isEmpty();
  }

  @Test
  void idleWorkerCausesNoTicksUntilItIsLateAndThenLosesItsLease() {
    send(join(0, 1));

    assertThat(read(Topic.ADMISSION)).as("the one that gives the default retention").hasSize(1);
    driver.advanceWallClockTime(Duration.ofMillis(2_400));
    assertThat(read(Topic.ADMISSION)).isEmpty();
    for (int second = 0; second < 10; second++) {
      driver.advanceWallClockTime(Duration.ofSeconds(1));
    }

    assertThat(read(Topic.DECISIONS).getLast().value().getBody()).isInstanceOf(Evicted.class);
  }

  @Test
  void timerFiresThroughATickWhenNothingElseArrives() {
    send(submit("t"));

    assertThat(read(Topic.ADMISSION)).hasSize(1);
    driver.advanceWallClockTime(Duration.ofSeconds(59));
    assertThat(read(Topic.REPORTS)).isEmpty();
    driver.advanceWallClockTime(Duration.ofSeconds(2));

    assertThat(read(Topic.ADMISSION))
        .map(TestRecord::value)
        .containsExactly(Commands.of(new Tick(Limits.DEFAULT_RETENTION.toMillis(), false)));
    assertThat(read(Topic.REPORTS).getFirst().value().getReason()).isEqualTo(Reason.REFUSED);
  }

  @Test
  void forgottenRunIsDroppedFromItsJournalAndItsLedgerButNotRightAfterAStart() {
    send(join(0, 1));
    send(submit("t"));
    Dispatch dispatch = dispatched();
    send(Commands.succeed(dispatch.getRef(), dispatch.getInputHash()));

    driver.advanceWallClockTime(Duration.ofDays(40));
    driver.advanceWallClockTime(Duration.ofSeconds(59));
    assertThat(read(Topic.JOURNAL)).isEmpty();
    driver.advanceWallClockTime(Duration.ofSeconds(2));

    assertThat(read(Topic.JOURNAL).getFirst().value().getBody()).isInstanceOf(Forget.class);
    assertThat(read(Topic.LEDGER_COMMANDS))
        .map(record -> record.key() + " " + record.value().getAction().getClass().getSimpleName())
        .containsExactly("t DropLedger");
    assertThat(read(Topic.SNAPSHOTS))
        .filteredOn(part -> part.value().getSnapshot().getComplete())
        .hasSize(2);
  }

  private Dispatch dispatched() {
    TestRecord<String, Event> record =
        read(Topic.DISPATCH).stream()
            .filter(each -> each.value().getBody() instanceof Dispatch)
            .findFirst()
            .orElseThrow();
    assertThat(record.key()).isEqualTo(Commands.WORKER);
    return (Dispatch) record.value().getBody();
  }

  private void send(Command command) {
    sendBytes(connection.serde(Topic.ADMISSION).encode(command));
  }

  private void sendBytes(byte[] value) {
    var bytes = new ByteArraySerializer();
    // The driver has no consumer to mark the end of each batch.
    var headers = new RecordHeaders().add("muster-batch-end", new byte[Long.BYTES]);
    driver
        .createInputTopic(connection.name(Topic.ADMISSION), bytes, bytes)
        .pipeInput(new TestRecord<>(null, value, headers, START));
  }

  private <V extends SpecificRecord> List<TestRecord<String, V>> read(Topic<V> topic) {
    Deserializer<V> values = (name, bytes) -> connection.serde(topic).decode(bytes);
    return driver
        .createOutputTopic(connection.name(topic), new StringDeserializer(), values)
        .readRecordsToList();
  }
}
