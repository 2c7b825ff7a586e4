package dev.muster.worker.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class WriteQueueTest {
  private static final Duration NEVER = Duration.ofDays(1);

  private final WriteQueue<Integer> patient = new WriteQueue<>(NEVER, NEVER);

  @Test
  void aWriteThatNobodyAwaitsLeavesWithTheNextThatSomebodyDoes() throws Exception {
    patient.flush();
    patient.add(1);
    var batch = heldBatch();

    addAwaited(patient, 2);

    assertThat(batch.get().writes()).containsExactly(1, 2);
  }

  @Test
  void aWriteThatNobodyEverAwaitsStillLeaves() throws Exception {
    var queue = new WriteQueue<Integer>(Duration.ofMillis(1), NEVER);
    queue.add(1);

    assertThat(queue.take().writes()).containsExactly(1);
  }

  @Test
  void writesThatComeWhileABatchIsOnItsWayLeaveTogetherAfterItsAnswer() throws Exception {
    addAwaited(patient, 1);
    var first = patient.take();
    addAwaited(patient, 2);
    var second = heldBatch();
    addAwaited(patient, 3);

    first.answered().run();

    assertThat(second.get().writes()).containsExactly(2, 3);
  }

  @Test
  void aBatchThatIsNeverAnsweredHoldsUpNoOtherForLong() throws Exception {
    var queue = new WriteQueue<Integer>(NEVER, Duration.ofMillis(1));
    addAwaited(queue, 1);
    queue.take();

    addAwaited(queue, 2);

    assertThat(queue.take().writes()).containsExactly(2);
  }

  private FutureTask<WriteQueue.Batch<Integer>> heldBatch() {
    var batch = new FutureTask<>(patient::take);
    Thread taker = Thread.ofPlatform().daemon().start(batch);
    await().until(() -> taker.getState() == Thread.State.TIMED_WAITING);
    return batch;
  }

  private static void addAwaited(WriteQueue<Integer> queue, int write) {
    queue.add(write);
    queue.flush();
  }
}
