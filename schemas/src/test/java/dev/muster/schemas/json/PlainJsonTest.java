package dev.muster.schemas.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.task.FailurePolicy;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlainJsonTest {
  private static TaskRequest request(String more) {
    String text = "{'task_id': 't', 'agent': 'a', 'goal': 'g', " + more + "}";
    return PlainJson.fromText(text.replace('\'', '"'), TaskRequest.class);
  }

  @Test
  void jsonFieldsAreValuesOutsideAndTextInside() {
    TaskRequest request = request("'input': {'price': 1.10, 'id': 12345678901234567890}");

    assertThat(request.getInput()).isEqualTo("{\"price\":1.10,\"id\":12345678901234567890}");
    assertThat(PlainJson.toTree(request).at("/input/price").asText()).isEqualTo("1.10");
  }

  @Test
  void jsonFieldThatHoldsNoJsonIsStillShown() {
    TaskRequest request = request("'priority': 1");
    request.setInput("{oops");

    assertThat(PlainJson.toTree(request).get("input").textValue()).isEqualTo("{oops");
  }

  @Test
  void emptyKeyTakesItsDefaultAndSymbolsIgnoreCase() {
    TaskRequest request = request("'labels': null, 'on_fail': 'fail-fast'");

    assertThat(request.getLabels()).isEmpty();
    assertThat(request.getOnFail()).isEqualTo(FailurePolicy.FAIL_FAST);
  }

  @Test
  void unionOfRecordsNamesItsType() {
    String text = PlainJson.toText(new Command("c", null, new Stop("t", null)));

    assertThat(text).contains("\"body\":{\"type\":\"Stop\",\"task_id\":\"t\",\"run_id\":null}");
    assertThatThrownBy(() -> PlainJson.fromText(text.replace("Stop", "Stpo"), Command.class))
        .hasMessage("body: unknown type 'Stpo'; did you mean 'Stop'?");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'inptu': 1                     | unknown key 'inptu'; did you mean 'input'?
          'budget': {'hardTimeout': '1s'} | budget: unknown key 'hardTimeout'; did you mean 'hard_timeout'?
          'budget': {'tokens': 1.5}      | budget.tokens: expected a whole number, but found '1.5'
          'priority': 3000000000         | priority: expected a whole number
          'tools': ['a', {}]             | tools[1]: expected text, but found keys and values
          'labels': {'v': 1.10}          | labels.v: expected text (put it in quotes,
          'on_fail': 'retyr'             | on_fail: unknown value 'retyr'; did you mean 'retry'?
          'goal': 'again'                | Duplicate field 'goal'
          'input': [1,                   | not valid JSON at line 1
          """)
  void mistakeIsNamedWithItsPath(String more, String message) {
    assertThatThrownBy(() -> request(more))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(message);
  }

  @Test
  void missingKeyIsNamed() {
    assertThatThrownBy(() -> PlainJson.fromText("{\"task_id\": \"t\"}", TaskRequest.class))
        .hasMessage("the key 'agent' is required");
  }

  @Test
  void replyMayHoldWhatANewerServerAdded() {
    var reply = PlainJson.parse("{\"mood\": 1, \"reason\": \"BORED\", \"summary\": \"s\"}");

    Report report = PlainJson.fromReply(reply, Report.class);

    assertThat(report.getReason()).isEqualTo(Reason.UNKNOWN);
    assertThat(report.getSummary()).isEqualTo("s");
  }

  @Test
  void valueMayNestSixtyFourDeepAndStillTravelInARecord() {
    String deepest = "[".repeat(64) + "]".repeat(64);

    assertThat(PlainJson.parse(deepest).toString()).isEqualTo(deepest);
    assertThat(request("'input': " + deepest).getInput()).isEqualTo(deepest);
    assertThatThrownBy(() -> PlainJson.parse("[" + deepest + "]")).hasMessageContaining("(64)");
  }
}
