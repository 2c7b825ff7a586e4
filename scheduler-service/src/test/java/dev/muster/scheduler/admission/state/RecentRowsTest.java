package dev.muster.scheduler.admission.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.RunState;
import org.junit.jupiter.api.Test;

class RecentRowsTest {
  private static final RowKey<RunState> A = Tables.RUNS.key("a");
  private static final RowKey<RunState> B = Tables.RUNS.key("b");
  private static final RowKey<RunState> C = Tables.RUNS.key("c");

  private final RecentRows twoRows = new RecentRows(1_500);
  private final RunState run = new RunState();

  @Test
  void theLongestUnusedRowMakesRoom() {
    twoRows.put(A, run, 100);
    twoRows.put(B, run, 100);
    twoRows.get(A);
    twoRows.put(C, run, 100);

    assertThat(twoRows.get(A)).isSameAs(run);
    assertThat(twoRows.get(B)).isNull();
  }

  @Test
  void aRowThatIsReplacedOrRemovedGivesItsRoomBack() {
    twoRows.put(A, run, 100);
    twoRows.put(B, run, 100);
    twoRows.put(B, run, 100);
    twoRows.remove(B);
    twoRows.put(C, run, 100);

    assertThat(twoRows.get(A)).isSameAs(run);
  }

  @Test
  void aRowThatGrowsTooLargeLeavesNoStaleCopy() {
    twoRows.put(A, run, 100);
    twoRows.put(A, new RunState(), 3_000);

    assertThat(twoRows.get(A)).isNull();
  }
}
