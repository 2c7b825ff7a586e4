package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.request;
import static dev.muster.scheduler.admission.Driver.slots;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.muster.schemas.admission.Accepted;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.Triggered;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import org.junit.jupiter.api.Test;

class TriggeredTasksTest {
  private Driver driver = Driver.with(slots(2));

  @Test
  void onlyItsAcceptanceAndItsReportNameATasksTrigger() {
    submit(request("t.1").setInput("5"));
    driver.spawn("t.1", request("child"));
    driver.submit("other");
    driver.finish("child", "other", "t.1");

    assertThat(driver.events)
        .filteredOn(event -> event.getTrigger() != null)
        .extracting(
            Event::getTaskId,
            event -> event.getBody().getClass(),
            event -> event.getTrigger().getInput(),
            event -> event.getTrigger().getTraceparent())
        .containsExactly(
            tuple("t.1", Accepted.class, null, null), tuple("t.1", Report.class, "5", "trace"));
  }

  @Test
  void itWaitsForAnAgentThatNoWorkerHasOffered() {
    submit(request("t.1").setAgent("later"));
    driver.submit(request("other").setAgent("later"));

    driver.pass(90);

    assertThat(driver.report("other").getReason()).isEqualTo(Reason.REFUSED);
    assertThat(driver.why("t.1").getBlocker()).isEqualTo(Blocker.NO_WORKER);
  }

  @Test
  void aFullQueueDoesNotRefuseIt() {
    driver = Driver.with(slots(2).setQueue(1));
    driver.submit("first", "second");
    submit(request("t.1"));

    assertThat(driver.report("second").getReason()).isEqualTo(Reason.REFUSED);
    assertThat(driver.running()).containsExactlyInAnyOrder("first", "t.1");
  }

  private void submit(TaskRequest.Builder request) {
    Submit submit =
        Submit.newBuilder()
            .setRequest(request.build())
            .setInputHash("hash")
            .setTraceparent("trace")
            .setTrigger(Triggered.newBuilder().setName("t").build())
            .build();
    driver.send(new Command(null, null, submit));
  }
}
