package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.request;
import static dev.muster.scheduler.admission.Driver.slots;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Repair;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import org.junit.jupiter.api.Test;

class RepairsTest {
  private final Driver driver = Driver.with(slots(8));

  @Test
  void aFailureIsResumedOnceHoweverOftenItWasFound() {
    driver.submit("t");
    fail("t");

    assertThat(driver.ask(found("t").build()).getRefusal()).isNull();
    fail("t");
    Ack again = driver.ask(found("t").build());

    assertThat(again.getMessage()).isEqualTo("task t has been resumed since it was found");
    assertThat(driver.reports("t")).hasSize(2);
    assertThat(driver.running()).isEmpty();
  }

  @Test
  void whatMustNotBeResumedIsRefusedWithItsReason() {
    driver.submit("done", "busy", "lead");
    driver.finish("done");
    driver.spawn("lead", request("child"));
    fail("child");
    fail("lead");

    assertThat(driver.ask(found("done").build()).getMessage()).isEqualTo("task done succeeded");
    assertThat(driver.ask(found("busy").build()).getMessage()).contains("it has not ended");
    assertThat(driver.ask(found("child").build()).getMessage()).contains("its ancestor lead ended");
    assertThat(driver.running()).containsExactly("busy");
  }

  @Test
  void aForgottenTaskIsNotTakenForALaterOneWithItsId() {
    driver.submit("t");
    Repair.Builder stop = found("t").setStop(true).setIncarnation(-1);

    assertThat(driver.ask(stop.build()).getMessage()).contains("has forgotten task t");
    assertThat(driver.ask(stop.setTaskId("later").build()).getRefusal())
        .isEqualTo(RefusalCode.NOT_FOUND);
    driver.submit("later");

    assertThat(driver.running()).containsExactlyInAnyOrder("t", "later");
  }

  @Test
  void aChildThatGoesDownWithItsParentComesBackWithIt() {
    driver.submit("lead");
    driver.spawn("lead", request("child"));

    assertThat(driver.ask(found("lead").setStop(true).build()).getRefusal()).isNull();
    assertThat(driver.ask(found("child").setStop(true).build()).getMessage())
        .isEqualTo("task child is being stopped already");
    driver.confirmKill("child");
    driver.confirmKill("lead");
    assertThat(driver.ask(found("lead").setStop(true).build()).getMessage())
        .isEqualTo("task lead has already ended");
    driver.ask(found("lead").build());

    assertThat(driver.running()).containsExactlyInAnyOrder("lead", "child");
  }

  private void fail(String id) {
    driver.end(id, Report.newBuilder().setStatus(Status.FAILED).build());
  }

  private Repair.Builder found(String id) {
    return Repair.newBuilder()
        .setTaskId(id)
        .setIncarnation(driver.ref(id).getIncarnation())
        .setGeneration(1);
  }
}
