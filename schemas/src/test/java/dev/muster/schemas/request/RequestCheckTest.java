package dev.muster.schemas.request;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.TaskRequest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RequestCheckTest {
  private static TaskRequest request(String fields) {
    ObjectNode tree = (ObjectNode) PlainJson.parse("{" + fields.replace('\'', '"') + "}");
    ObjectNode base = tree.objectNode().put("task_id", "t").put("agent", "a").put("goal", "g");
    return PlainJson.fromTree(base.setAll(tree), TaskRequest.class);
  }

  private static String hash(TaskRequest request) {
    return RequestCheck.check(request).getInputHash();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'task_id': ' '                  | task_id: must not be empty
          'run_id': 'a\\nb'               | run_id: 'a?b' has a control character
          'task_id': '..'                 | task_id: cannot be part of a URL
          'key': ''                       | key: must have from 1 to 1000 characters
          'conversation': ' '             | conversation: must not be empty
          'budget': {'tokens': -1}        | budget.tokens: must be from 0
          'budget': {'cost_usd': 1e-9}    | budget.cost_usd: must be 0, or from
          'budget': {'hard_timeout': '5'} | budget.hard_timeout: '5' is not a duration
          'deadline': '0s'                | deadline: must be longer than zero
          'on_fail': 'unknown'            | on_fail: must be retry
          'on_fail': 'retry'              | on_fail: only a parent can retry
          'on_fail': 'fail_fast', 'run_id': 'r' | on_fail: only a parent can stop
          'output_schema': 'object'       | output_schema: must be a JSON Schema
          'labels': {'muster.row': '1'}   | labels: 'muster.row' starts with
          'budget': {'soft_timeout': '2m', 'hard_timeout': '1m'} | could never take effect
          'agent': 'muster.batch', 'ledger': 'a', 'input': {'ledger': 'b'} | input.ledger: differs
          """)
  void faultIsNamedByItsField(String fields, String message) {
    assertThatThrownBy(() -> RequestCheck.check(request(fields)))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(message);
  }

  @Test
  void inputMustBeJsonAndTheRequestMustFit() {
    TaskRequest request = request("");
    request.setInput("{hosts: a}");
    assertThatThrownBy(() -> RequestCheck.check(request))
        .hasMessageStartingWith("input: not valid");

    request.setInput('"' + "é".repeat(140_000) + '"');
    assertThatThrownBy(() -> RequestCheck.check(request)).hasMessageContaining("limit is 262144");
  }

  @Test
  void childMayHaveReservedLabelsAFailurePolicyAndALongerId() {
    TaskRequest child =
        request(
            "'labels': {'muster.row': '1'}, 'on_fail': 'skip', 'task_id': '"
                + "x".repeat(300)
                + "'");

    assertThat(RequestCheck.checkChild(child).getRequest()).isEqualTo(child);
  }

  @Test
  void hashFollowsMeaningAndNotSpelling() {
    TaskRequest spaced = request("");
    spaced.setInput("{ \"b\": 1.0, \"a\": 2 }");

    assertThat(hash(spaced)).isEqualTo(hash(request("'input': {'a': 2, 'b': 1}")));
    assertThat(hash(spaced)).isNotEqualTo(hash(request("'input': {'a': 2, 'b': 2}")));
    assertThat(hash(request("'tools': []"))).isNotEqualTo(hash(request("")));
  }

  @Test
  void hashLeavesOutDefaultsSoThatNewFieldsDoNotChangeIt() {
    String content = "{'agent':'a','budget':{'steps':3},'goal':'g','task_id':'t'}";

    assertThat(hash(request("'budget': {'steps': 3}, 'priority': 0")))
        .isEqualTo(Hashes.sha256(content.replace('\'', '"')));
  }

  @Test
  void requestsThatKeepAnOrderShareARecordKey() {
    assertThat(RequestCheck.recordKey(request(""))).isEqualTo("t");
    assertThat(RequestCheck.recordKey(request("'conversation': 'c'"))).isEqualTo("c");
    assertThat(RequestCheck.recordKey(request("'conversation': 'c', 'key': 'k'"))).isEqualTo("k");
  }

  @Test
  void batchUsesTheLedgerThatItNamesOrElseItsOwn() {
    Submit unnamed = RequestCheck.check(request("'agent': 'muster.batch', 'run_id': 'r'"));
    Submit named = RequestCheck.check(request("'agent': 'muster.batch', 'input': {'ledger': 'l'}"));

    assertThat(unnamed.getRequest().getLedger()).isEqualTo("t");
    assertThat(named.getRequest().getLedger()).isEqualTo("l");
    assertThat(RequestCheck.check(named.getRequest())).isEqualTo(named);
  }
}
