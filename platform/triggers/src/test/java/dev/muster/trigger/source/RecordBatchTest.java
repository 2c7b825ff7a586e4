package dev.muster.trigger.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.trigger.TestTriggers;
import dev.muster.trigger.config.SourceConfig;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.format.RecordFormats;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordBatchTest {
  private static final String TRACE = "00-" + "a".repeat(32) + "-" + "b".repeat(16) + "-01";

  @Test
  void aRecordBecomesItsTriggersTask() {
    var record = record("c1", "{\"price\": 0.10000000000000000001}");
    record.headers().add("traceparent", TRACE.getBytes(UTF_8));

    Submit submit = only(TestTriggers.with(), "id", record);

    assertThat(submit.getRequest().getTaskId()).matches("t\\.[0-9a-f]{10}\\.2\\.7");
    assertThat(submit.getRequest().getInput()).isEqualTo("{\"price\":0.10000000000000000001}");
    assertThat(submit.getRequest().getKey()).isEqualTo("c1");
    assertThat(submit.getTraceparent()).isEqualTo(TRACE);
    assertThat(submit.getTrigger().getSource()).isEqualTo(new Origin("in", 2, 7L));
  }

  @Test
  void anEditKeepsATasksIdentityAndANewTopicDoesNot() {
    Submit first = only(TestTriggers.with(), "id", record("k", "1"));
    Submit edited = only(TestTriggers.with("user: key"), "id", record("k", "1"));
    Submit recreated = only(TestTriggers.with(), "other", record("k", "1"));

    assertThat(edited.getRequest().getTaskId()).isEqualTo(first.getRequest().getTaskId());
    assertThat(edited.getInputHash()).isEqualTo(first.getInputHash());
    assertThat(recreated.getRequest().getTaskId()).isNotEqualTo(first.getRequest().getTaskId());
  }

  @Test
  void expressionsSeeTheWholeRecord() {
    Trigger trigger =
        TestTriggers.with(
            "when: timestamp < timestamp('1971-01-01T00:00:00Z') && topic == 'in'",
            "key: value.customer",
            "user: headers.who",
            "conversation: key + '!'");
    var record = record("k", "{\"customer\": 42}");
    record.headers().add("who", "ann".getBytes(UTF_8)).add("empty", null);

    assertThat(only(trigger, "id", record).getRequest())
        .extracting(TaskRequest::getKey, TaskRequest::getUser, TaskRequest::getConversation)
        .containsExactly("42", "ann", "k!");
  }

  @Test
  void anyKeyOrdersItsTasksAndKeepsItsBytes() {
    byte[] binary = {0, -1, -2};
    Submit submit = only(TestTriggers.with(), "id", TestTriggers.record(binary, new byte[] {'1'}));

    assertThat(submit.getRequest().getKey()).isEqualTo("AP/+");
    assertThat(submit.getTrigger().getKey()).isEqualTo(ByteBuffer.wrap(binary));
    assertThat(keyOf(TestTriggers.with(), "k".repeat(1_001)))
        .isEqualTo(Hashes.sha256("k".repeat(1_001)));
    assertThat(keyOf(TestTriggers.with(), "")).isNull();
    assertThat(keyOf(TestTriggers.with(), null)).isNull();
    assertThat(keyOf(TestTriggers.with("key: 'null'"), "k")).isNull();
  }

  @Test
  void textStaysText() {
    assertThat(
            only(TestTriggers.with("format: text"), "id", record("k", "{\"a"))
                .getRequest()
                .getInput())
        .isEqualTo("\"{\\\"a\"");
  }

  @Test
  void tombstonesAndRecordsThatAreLeftOutComeToNothing() {
    RecordBatch batch = batch(TestTriggers.with("when: value > 1"), "id");
    batch.add(record("k", null));
    batch.add(record("k", "1"));

    assertThat(batch.commands).isEmpty();
    assertThat(batch.rejected).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ``                    | {broken   | UNDECODABLE | trigger t: not valid JSON
          ``                    | ``        | UNDECODABLE | the text is empty
          when: value.missing   | {}        | INVALID     | when: evaluation error
          when: value.a         | {"a": 1}  | INVALID     | when: expected true or false, but it is 1
          key: value            | [1]       | INVALID     | key: expected text or a number
          key: 1.0 / 0.0        | 1         | INVALID     | key: JSON cannot hold Infinity
          user: value           | " "       | INVALID     | user: must not be empty
          """)
  void aBadRecordIsRejectedWithItsBytes(String line, String value, RefusalCode code, String cause) {
    Rejection rejection = rejection(TestTriggers.with(line), record("k", value));

    assertThat(rejection.getCode()).isEqualTo(code);
    assertThat(rejection.getMessage()).contains(cause);
    assertThat(rejection.getValue()).isEqualTo(ByteBuffer.wrap(value.getBytes(UTF_8)));
    assertThat(rejection.getOffset()).isEqualTo(7);
  }

  @Test
  void limitsAreStated() {
    String large = '"' + "x".repeat(Limits.REQUEST_BYTES) + '"';
    String list = IntStream.range(0, 3_000).boxed().toList().toString();
    Trigger costly = TestTriggers.with("when: value.all(a, value.all(b, value.all(c, true)))");

    assertThat(rejection(TestTriggers.with(), record("k", large)).getCode())
        .isEqualTo(RefusalCode.TOO_LARGE);
    assertThat(rejection(TestTriggers.with(), record("k".repeat(20_000), "1")).getMessage())
        .contains("the key takes 20000 bytes");
    assertThat(
            rejection(TestTriggers.with(), TestTriggers.record(null, new byte[] {-1})).getMessage())
        .contains("not UTF-8");
    assertThat(rejection(costly, record("k", list)).getMessage()).contains("when: ");
  }

  private static String keyOf(Trigger trigger, String key) {
    return only(trigger, "id", record(key, "1")).getRequest().getKey();
  }

  private static Submit only(
      Trigger trigger, String topicId, ConsumerRecord<byte[], byte[]> record) {
    RecordBatch batch = batch(trigger, topicId);
    batch.add(record);
    assertThat(batch.rejected).isEmpty();
    return batch.commands.getFirst();
  }

  private static Rejection rejection(Trigger trigger, ConsumerRecord<byte[], byte[]> record) {
    RecordBatch batch = batch(trigger, "id");
    batch.add(record);
    assertThat(batch.commands).isEmpty();
    return batch.rejected.getFirst().rejection();
  }

  private static RecordBatch batch(Trigger trigger, String topicId) {
    var source = (SourceConfig.FromTopic) trigger.source();
    return new RecordBatch(
        trigger,
        topicId,
        RecordFormats.decoder(source.topic(), source.format(), RegistryClient.inMemory()));
  }

  private static ConsumerRecord<byte[], byte[]> record(String key, String value) {
    return TestTriggers.record(
        key == null ? null : key.getBytes(UTF_8), value == null ? null : value.getBytes(UTF_8));
  }
}
