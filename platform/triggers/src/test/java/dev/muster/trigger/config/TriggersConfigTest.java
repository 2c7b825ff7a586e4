package dev.muster.trigger.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.trigger.TestTriggers;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TriggersConfigTest {
  @Test
  void aTopicAndATaskAreEnough() {
    Trigger trigger = TestTriggers.with();

    assertThat(trigger.source())
        .isEqualTo(new SourceConfig.FromTopic("in", RecordFormat.JSON, null));
    assertThat(trigger.maxPending()).isEqualTo(1_000);
    assertThat(trigger.to()).isNull();
    assertThat(trigger.task().getLabels()).isEqualTo(Map.of("muster.trigger", "t"));
    assertThat(trigger.task().getDeadline()).isEqualTo("30d");
  }

  @ParameterizedTest
  @CsvSource({"earliest,1970-01-01T00:00:00Z", "2024-05-01T02:00:00+02:00,2024-05-01T00:00:00Z"})
  void itBeginsWhereItIsTold(String from, Instant expected) {
    assertThat(((SourceConfig.FromTopic) TestTriggers.with("from: " + from).source()).from())
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          max_pendng: 5                      | did you mean 'max_pending'
          max_pending: 0                     | triggers.t.max_pending: must be at least 1
          max_pending: 100001                | triggers.t.max_pending: must be at most 100000
          format: jsn                        | triggers.t.format: unknown value 'jsn'
          from: yesterday                    | triggers.t.from: expected latest, earliest, or a time
          from: 2999-01-01T00:00:00Z         | triggers.t.from: must be between 1970 and now
          when: value.a ==                   | triggers.t.when: is not valid CEL
          key: report.output                 | triggers.t.key: is not valid CEL
          to: {topic: out, value: value.a}   | triggers.t.to.value: is not valid CEL
          to: {value: report}                | triggers.t.to: needs exactly one of
          to: {topic: out, from: earliest}   | triggers.t.to: unknown key 'from'
          to: {topic: a b}                   | triggers.t.to.topic: a topic's name has
          to: {topic: in}                    | triggers.t.to.topic: is also the source
          to: {topic: muster.admission}      | triggers.t.to.topic: names that begin 'muster.'
          """)
  void aMistakeIsNamed(String line, String message) {
    assertThatThrownBy(() -> TestTriggers.with(line))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ``                                             | triggers.t.task: expected a task
          {goal: g}                                      | agent
          {agent: a, goal: g, task_id: x}                | a trigger names its tasks itself
          {agent: a, goal: g, labels: {muster.trigger: u}} | which is reserved
          {agent: a, goal: g, budget: {cost_usd: -1}}    | triggers.t.task: budget.cost_usd
          """)
  void theTaskIsCheckedAsARequestIs(String task, String message) {
    assertThatThrownBy(() -> TestTriggers.parse("topic: in\ntask: " + task))
        .hasMessageContaining(message);
  }
}
