package dev.muster.trigger.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.Accepted;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Triggered;
import dev.muster.schemas.task.Report;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PendingTasksTest {
  private final List<Event> log = new ArrayList<>();
  private PendingTasks pending = new PendingTasks(true);

  @Test
  void aResultWaitsForEarlierOnesOfItsKeyOnly() {
    accept("a1", "a");
    accept("a2", "a");
    accept("b1", "b");
    accept("none1", null);
    accept("none2", null);

    report("a2", "a");
    report("b1", "b");
    report("none2", null);
    assertThat(drain(9)).containsExactly("b1", "none2");
    assertThat(pending.size()).isEqualTo(3);

    report("a1", "a");
    assertThat(drain(9)).containsExactly("a1", "a2");
  }

  @Test
  void aResumedTasksReportQueuesAsANewRecordWould() {
    accept("a1", "a");
    accept("a2", "a");
    report("a1", "a");
    report("a1", "a");
    assertThat(drain(9)).containsExactly("a1");

    report("a2", "a");
    assertThat(drain(9)).containsExactly("a2", "a1");
    assertThat(pending.offsets()).isEmpty();
  }

  @Test
  void anAbandonedTaskHoldsNoneUpAndItsReportStillCounts() {
    accept("a1", "a");
    accept("a2", "a");
    accept("a3", "a");
    report("a3", "a");

    pending.abandonRunning();
    report("a1", "a");

    assertThat(drain(9)).containsExactly("a3", "a1");
    assertThat(pending.size()).isZero();
  }

  @Test
  void anErasedTasksResultsAreDroppedAndHoldNoneUp() {
    List.of("a1", "a2", "a3", "a4").forEach(task -> accept(task, "a"));
    List.of("a1", "a3", "a4", "a1").forEach(task -> report(task, "a"));
    accept("none", null);
    report("none", null);

    List.of("a1", "a3", "a2", "none", "unknown").forEach(pending::forget);

    assertThat(pending.size()).isEqualTo(1);
    assertThat(drain(9)).containsExactly("a4");
    assertThat(pending.offsets()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void restartsLoseRepeatAndReorderNothing(long seed) {
    var random = new Random(seed);
    List<Integer> running = new ArrayList<>();
    List<String> delivered = new ArrayList<>();
    for (int next = 0; next < 500 || !running.isEmpty(); ) {
      if (next < 500 && random.nextBoolean()) {
        accept(String.valueOf(next), "k" + next % 7);
        running.add(next++);
      } else if (!running.isEmpty()) {
        int task = running.remove(random.nextInt(running.size()));
        report(String.valueOf(task), "k" + task % 7);
      }
      delivered.addAll(drain(random.nextInt(2)));
      if (random.nextInt(10) == 0) {
        var restored = new PendingTasks(true);
        pending.offsets().forEach(offset -> restored.add(offset, log.get(offset.intValue())));
        pending = restored;
      }
    }
    delivered.addAll(drain(500));

    assertThat(delivered.stream().map(Integer::valueOf).collect(Collectors.groupingBy(n -> n % 7)))
        .isEqualTo(IntStream.range(0, 500).boxed().collect(Collectors.groupingBy(n -> n % 7)));
  }

  private void accept(String task, String key) {
    add(task, key, new Accepted());
  }

  private void report(String task, String key) {
    add(task, key, Report.newBuilder().setTaskId(task).build());
  }

  private void add(String task, String key, Object body) {
    var trigger = new Triggered();
    trigger.setKey(key == null ? null : UTF_8.encode(key));
    var event = new Event();
    event.setTaskId(task);
    event.setBody(body);
    event.setTrigger(trigger);
    pending.add(log.size(), event);
    log.add(event);
  }

  private List<String> drain(int most) {
    List<String> tasks = new ArrayList<>();
    while (tasks.size() < most && pending.next() != null) {
      tasks.add(pending.next().report().getTaskId());
      pending.removeNext();
    }
    return tasks;
  }
}
