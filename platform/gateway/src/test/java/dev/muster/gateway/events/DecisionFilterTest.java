package dev.muster.gateway.events;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Kill;
import dev.muster.schemas.admission.Pong;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import org.junit.jupiter.api.Test;

class DecisionFilterTest {
  private static final Event KILL = event(new Kill(new AttemptRef("t", 0L, 1), Reason.STOPPED));
  private static final Event REPORT =
      event(Report.newBuilder().setSummary("done").setOutput("[1]").build());

  @Test
  void theUsualStreamLeavesOutOneTasksDetail() {
    DecisionFilter usual = DecisionFilter.of(null, null, null);

    assertThat(usual.select(KILL)).isEmpty();
    assertThat(usual.select(event(new Pong(1L)))).isEmpty();
    assertThat(usual.select(REPORT).orElseThrow().data().toString())
        .contains("\"summary\":\"done\"")
        .doesNotContain("\"output\"");
  }

  @Test
  void namingATaskGivesAllOfItAndNothingElse() {
    DecisionFilter one = DecisionFilter.of(null, "t", null);

    assertThat(one.select(KILL)).isPresent();
    assertThat(one.select(REPORT).orElseThrow().data().at("/body/output/0").asInt()).isEqualTo(1);
    assertThat(DecisionFilter.of(null, "other", null).select(REPORT)).isEmpty();
  }

  @Test
  void typesAndRunNarrowTogether() {
    assertThat(DecisionFilter.of("r", null, "Kill, Moved").select(KILL)).isPresent();
    assertThat(DecisionFilter.of("r", null, "Kill, Moved").select(REPORT)).isEmpty();
    assertThat(DecisionFilter.of("other", null, "Kill").select(KILL)).isEmpty();
  }

  @Test
  void deltasComeOnlyWithOneTask() {
    assertThat(DecisionFilter.of(null, "t", null).deltasOf()).isEqualTo("t");
    assertThat(DecisionFilter.of(null, "t", "Report").deltasOf()).isNull();
    assertThat(DecisionFilter.of("r", null, null).deltasOf()).isNull();
    assertThatThrownBy(() -> DecisionFilter.of("r", null, "ReplyDelta"))
        .hasMessageContaining("'task'");
  }

  private static Event event(Object body) {
    return new Event(0L, 0, 0L, "t", "r", null, body, null);
  }
}
