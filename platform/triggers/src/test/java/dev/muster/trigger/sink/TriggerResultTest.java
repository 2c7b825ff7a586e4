package dev.muster.trigger.sink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.admission.Triggered;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.trigger.TestTriggers;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class TriggerResultTest {
  private final TriggerResult result =
      new TriggerResult(
          Report.newBuilder().setStatus(Status.SUCCEEDED).setOutput("{\"tags\": [1, 2.5]}").build(),
          Triggered.newBuilder()
              .setName("t")
              .setSource(new Origin("in", 2, 7L))
              .setInput("{\"id\": 9007199254740993}")
              .build());

  @Test
  void aSinkGetsTheReportWithItsSource() {
    ObjectNode value = (ObjectNode) shape("").orElseThrow();

    assertThat(value.remove("source"))
        .hasToString("{\"topic\":\"in\",\"partition\":2,\"offset\":7}");
    assertThat(value).isEqualTo(PlainJson.toTree(result.report()));
  }

  @Test
  void expressionsShapeAndFilterIt() {
    assertThat(
            shape(
                    "value: \"{'id': input.id, 'tags': report.output.tags, 'at': report.source.offset, 'no': null}\"")
                .orElseThrow())
        .hasToString("{\"id\":9007199254740993,\"tags\":[1,2.5],\"at\":7,\"no\":null}");
    assertThat(shape("when: report.status == 'FAILED', value: report.missing")).isEmpty();
    assertThatThrownBy(() -> shape("value: report.output.missing"))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContainingAll("to.value: ", "missing");
  }

  private Optional<JsonNode> shape(String keys) {
    return result.shape(TestTriggers.with("to: {topic: out, " + keys + "}").to());
  }
}
