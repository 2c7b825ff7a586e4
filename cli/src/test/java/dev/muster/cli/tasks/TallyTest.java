package dev.muster.cli.tasks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.Accepted;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Moved;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Progressed;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.util.Set;
import org.junit.jupiter.api.Test;

class TallyTest {
  private final Tally tally = new Tally(Set.of("root"));

  @Test
  void countsDescendantsAndNobodyElse() {
    add("one", new Accepted("a", "root", "h", null));
    add("two", new Accepted("a", "one", "h", null));
    add("three", new Accepted("a", "root", "h", null));
    add("stranger", new Accepted("a", null, "h", null));
    add("root", new Moved(Phase.WAITING, ""));
    add("two", Report.newBuilder().setStatus(Status.FAILED).build());

    assertThat(tally.line()).isEqualTo("[#####---------------] 1/4, 2 queued, 1 waiting, 1 failed");
    assertThat(tally.takeIdle(10)).containsExactly("root");
  }

  @Test
  void barFollowsABatchsOwnCountOfRows() {
    add("root", new Progressed("", 50L, 100L));

    assertThat(tally.line()).startsWith("[##########----------] 50/100");
  }

  private void add(String task, Object body) {
    tally.add(new Event(0L, 0, 0L, task, "run", null, body, null));
  }
}
