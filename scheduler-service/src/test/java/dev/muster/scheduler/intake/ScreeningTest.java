package dev.muster.scheduler.intake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.scheduler.Commands;
import dev.muster.scheduler.intake.Screening.Passed;
import dev.muster.scheduler.intake.Screening.Rejected;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.wire.AvroBinary;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.junit.jupiter.api.Test;

class ScreeningTest {
  private static final String TRACE = "00-" + "a".repeat(32) + "-" + "b".repeat(16) + "-01";

  private final Connection connection =
      new Connection(Namespace.DEFAULT, Map.of(), RegistryClient.inMemory());
  private final Screening screening = new Screening(connection);

  @Test
  void requestKeepsItsOriginAndAWellFormedTraceContext() {
    assertThat(submitted(TRACE).getOrigin()).isEqualTo(new Origin("in", 2, 40L));
    assertThat(submitted(TRACE).getTraceparent()).isEqualTo(TRACE);
    assertThat(submitted("<script>").getTraceparent()).isNull();
  }

  @Test
  void invalidRequestIsRejectedWithItsIdKeyAndBytes() {
    TaskRequest request = Commands.request("t");
    request.setDeadline("soon");
    ConsumerRecord<String, byte[]> record = record(request);

    Rejected rejected = (Rejected) screening.request(record);

    assertThat(rejected.key()).isEqualTo("key");
    assertThat(rejected.rejection())
        .returns(RefusalCode.INVALID, Rejection::getCode)
        .returns("t", Rejection::getTaskId)
        .returns(40L, Rejection::getOffset)
        .returns(ByteBuffer.wrap(record.value()), Rejection::getValue);
    assertThat(rejected.rejection().getMessage()).startsWith("deadline: 'soon'");
  }

  @Test
  void rejectionOfTheLargestRecordStillFitsOne() {
    TaskRequest request = Commands.request("x".repeat(Limits.RECORD_BYTES - 100));

    Rejection rejection = ((Rejected) screening.request(record(request))).rejection();

    assertThat(rejection.getCode()).isEqualTo(RefusalCode.TOO_LARGE);
    assertThat(rejection.getTruncated()).isTrue();
    assertThat(AvroBinary.sizeOf(rejection)).isLessThan(Limits.RECORD_BYTES - 100_000);
  }

  @Test
  void controlTakesOnlyOperatorsCommandsAndGivesEachAnId() {
    Stop stop = new Stop("t", null);

    assertThat(control(Commands.of(stop)))
        .isEqualTo(
            new Passed(
                new Command("in@40", null, stop),
                List.of(new RecordHeader(Screening.CONTROL_OFFSET, new byte[] {'4', '0'}))));
    assertThat(control(Commands.join(0, 1))).isInstanceOf(Rejected.class);
    assertThat(control(Commands.submit("t"))).isInstanceOf(Rejected.class);
    assertThat(control(new Command("x".repeat(40_000), null, stop))).isInstanceOf(Rejected.class);
  }

  private Submit submitted(String traceparent) {
    ConsumerRecord<String, byte[]> record = record(Commands.request("t"));
    record.headers().add(Topic.TRACE_HEADER, traceparent.getBytes(UTF_8));
    return (Submit) ((Passed) screening.request(record)).command().getBody();
  }

  private Screening.Verdict control(Command command) {
    byte[] value = connection.serde(Topic.CONTROL).encode(command);
    return screening.control(new ConsumerRecord<>("in", 0, 40, null, value));
  }

  private ConsumerRecord<String, byte[]> record(TaskRequest request) {
    return new ConsumerRecord<>(
        "in", 2, 40, "key", connection.serde(Topic.REQUESTS).encode(request));
  }
}
