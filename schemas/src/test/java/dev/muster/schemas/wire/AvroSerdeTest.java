package dev.muster.schemas.wire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.task.FailurePolicy;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Random;
import org.apache.avro.Schema;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class AvroSerdeTest {
  private static final String THREE_FIELDS =
      """
      {"name": "task_id", "type": "string"}, {"name": "agent", "type": "string"},
      {"name": "goal", "type": "string"}\
      """;

  /** The values "t", "a" and "g". */
  private static final String THREE_VALUES = "027402610267";

  private final RegistryClient registry = RegistryClient.inMemory();
  private final AvroSerde<TaskRequest> serde = new AvroSerde<>(TaskRequest.class, "s", registry);
  private final TaskRequest request =
      TaskRequest.newBuilder().setTaskId("t").setAgent("a").setGoal("g").build();

  @Test
  void writesAZeroByteAndTheSchemaIdFirst() {
    byte[] bytes = serde.encode(request);

    assertThat(bytes).startsWith(0, 0, 0, 0, 1, 2, 't');
    assertThat(serde.decode(bytes)).isEqualTo(request);
  }

  @Test
  void readsTheIdFromAHeaderInEitherForm() {
    byte[] prefixed = serde.encode(request);
    byte[] bare = Arrays.copyOfRange(prefixed, 5, prefixed.length);
    byte[] guid = ByteBuffer.allocate(17).put((byte) 1).putLong(0).putLong(1).array();

    assertThat(serde.decode(bare, header(guid))).isEqualTo(request);
    assertThat(serde.decode(bare, header(Arrays.copyOf(prefixed, 5)))).isEqualTo(request);
  }

  @Test
  void olderSchemaGetsDefaults() {
    assertThat(serde.decode(written(THREE_FIELDS, THREE_VALUES))).isEqualTo(request);

    Report report =
        new AvroSerde<>(Report.class, "r", registry).decode(written(THREE_FIELDS, THREE_VALUES));
    assertThat(report.getUsage().getTokens()).isZero();
    assertThat(report.getEndedAt()).isEqualTo(Instant.EPOCH);
  }

  @Test
  void defaultsAreNotSharedBetweenRecords() {
    AvroSerde<Report> reports = new AvroSerde<>(Report.class, "r", registry);
    byte[] bytes = written(THREE_FIELDS, THREE_VALUES);

    reports.decode(bytes).getUsage().setTokens(5);

    assertThat(reports.decode(bytes).getUsage().getTokens()).isZero();
  }

  @Test
  void newerSchemaLosesOnlyWhatIsNew() {
    String more =
        """
        , {"name": "tags", "type": {"type": "array", "items": "string"}},
        {"name": "on_fail", "type": ["null", {"type": "enum", "name": "FailurePolicy",
          "namespace": "dev.muster.schemas.task", "symbols": ["NEW"]}]}
        """;

    TaskRequest read =
        serde.decode(written(THREE_FIELDS + more, THREE_VALUES + "02027800" + "0200"));

    assertThat(read.getGoal()).isEqualTo("g");
    assertThat(read.getOnFail()).isEqualTo(FailurePolicy.UNKNOWN);
  }

  @Test
  void eachKindOfBadRecordNamesItsCause() {
    assertBad(null, "no value");
    assertBad("{\"task_id\": 1}".getBytes(UTF_8), "not in Confluent's wire format");
    assertBad(new byte[] {0, 0, 0, 0, 77, 1}, "no schema with id 77");
    assertBad(written("{\"name\": \"task_id\", \"type\": \"string\"}", "0274"), "goal");
    assertBad(written(THREE_FIELDS, THREE_VALUES + "00"), "1 bytes follow its end");
    assertBad(written(THREE_FIELDS, "0274"), "has 0 left");
  }

  @Test
  void lengthsAndCountsBeyondTheRecordAreRefusedWithoutAllocating() {
    String twoBillion = "feffffff0f";
    String nulls = ", {\"name\": \"x\", \"type\": {\"type\": \"array\", \"items\": \"null\"}}";

    assertBad(written(THREE_FIELDS, twoBillion), "needs 2147483647 bytes");
    assertBad(written(THREE_FIELDS + nulls, THREE_VALUES + twoBillion), "claims 2147483647 items");
  }

  @Test
  void endlessNestingIsRefused() {
    String chain =
        ", {\"name\": \"x\", \"type\": [\"null\", {\"type\": \"record\", \"name\": \"Link\",";
    String link = " \"fields\": [{\"name\": \"next\", \"type\": [\"null\", \"Link\"]}]}]}";

    assertBad(written(THREE_FIELDS + chain + link, THREE_VALUES + "02".repeat(500_000)), "deeply");
  }

  @Test
  void damagedRecordEitherDecodesOrIsBad() throws IOException {
    Random random = new Random(1);
    byte[] prefix = Arrays.copyOf(serde.encode(request), 5);
    int refused = 0;
    for (int seed = 0; seed < 2_000; seed++) {
      byte[] body = new RandomRecords(seed).next(TaskRequest.getClassSchema());
      body[random.nextInt(body.length)] = (byte) random.nextInt();
      try {
        serde.decode(ByteBuffer.allocate(5 + body.length).put(prefix).put(body).array());
      } catch (BadRecordException e) {
        refused++;
      }
    }
    assertThat(refused).isBetween(1, 1_999);
  }

  @Test
  void missingRequiredFieldIsNamedOnWriting() {
    assertThatThrownBy(() -> serde.encode(new TaskRequest()))
        .hasMessageContaining("TaskRequest.task_id");
  }

  @Test
  void storedValueOfAnUnknownSchemaIsRefused() {
    StoredSerde<TaskRequest> stored = StoredSerde.of(TaskRequest.class);
    byte[] bytes = stored.encode(request);
    bytes[0]++;

    assertThatThrownBy(() -> stored.decode(bytes)).hasMessageContaining("unreleased version");
  }

  private void assertBad(byte @Nullable [] bytes, String cause) {
    assertThatThrownBy(() -> serde.decode(bytes))
        .isInstanceOf(BadRecordException.class)
        .hasMessageContaining(cause);
  }

  private byte[] written(String fields, String hex) {
    String schema = "{\"type\": \"record\", \"name\": \"Theirs\", \"fields\": [" + fields + "]}";
    int id = registry.idOf("s", new Schema.Parser().parse(schema));
    return HexFormat.of().parseHex("00%08x%s".formatted(id, hex));
  }

  private static Headers header(byte[] id) {
    return new RecordHeaders().add("__value_schema_id", id);
  }
}
