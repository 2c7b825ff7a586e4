package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.slots;
import static dev.muster.scheduler.admission.Driver.success;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.Answer;
import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.CallOutcome;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Permit;
import dev.muster.schemas.admission.Send;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Status;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MessagesTest {
  private static final String ORDER = "{\"order\":7,\"sum\":5}";

  private final Driver driver = Driver.with(slots(1));

  @Test
  void aReportNamesTheMessageThatCameJustBeforeIt() {
    driver.submit("t");
    send("t", "seen");
    send("t", "too late");
    driver.ask(driver.ending("t", success()).setMessagesRead(1L).build());

    assertThat(driver.report("t").getStatus()).isEqualTo(Status.PARTIAL);
    assertThat(driver.report("t").getGaps())
        .containsExactly(new Gap("an unread message", "too late"));
  }

  @Test
  void aSynthesizedReportNamesTheLatestMessagesAndCountsTheOthers() {
    driver.submit("running", "queued");
    IntStream.rangeClosed(1, 25).forEach(n -> send("queued", "m" + n));
    driver.ask(new Stop("queued", null));

    assertThat(driver.report("queued").getGaps())
        .map(Gap::getWhy)
        .hasSize(22)
        .contains("(earlier messages that are unread too: 5)", "m6", "m25");
  }

  @Test
  void commandsThatAnEarlierReleaseRecordedGiveTheReportThatTheyGaveThen() {
    driver.submit("t");
    driver.ask(new Send("t", "hello", false));
    driver.finish("t");

    assertThat(driver.report("t").getStatus()).isEqualTo(Status.SUCCEEDED);
  }

  @Test
  void anApprovedCallWaitsForTheMessageAndThenRunsOnceWithoutASecondApproval() {
    String id = deferApprovedCall();
    driver.release("t", "step-1", CallOutcome.DONE, 0);

    assertThat(ask("step-2", "{\"order\":8,\"sum\":5}", 1).getState())
        .isEqualTo(CallState.AWAITING_APPROVAL);
    Permit same = ask("step-3", "{\"sum\":5,\"order\":7}", 1);
    assertThat(same.getState()).isEqualTo(CallState.GRANTED);
    assertThat(same.getApprovalId()).isEqualTo(id);
    assertThat(ask("step-4", ORDER, 1).getState()).isEqualTo(CallState.AWAITING_APPROVAL);
  }

  @Test
  void theApprovalOfADeferredCallStillExpires() {
    deferApprovedCall();
    driver.pass(60);

    assertThat(ask("step-2", ORDER, 1).getState()).isEqualTo(CallState.AWAITING_APPROVAL);
  }

  private String deferApprovedCall() {
    driver.submit("t");
    String id = ask("step-1", ORDER, 0).getApprovalId();
    driver.end("t", Wait.newBuilder().setCalls(List.of("step-1")).build());
    send("t", "do not refund");
    assertThat(
            List.of(
                driver.queries.approval(id).orElseThrow(),
                driver.queries.pendingApprovals(null, 9).items().getFirst(),
                driver.queries.task("t").orElseThrow().getCalls().getFirst().getApproval()))
        .map(Approval::getUnreadMessages)
        .containsOnly(List.of("do not refund"));
    driver.ask(new Answer(id, true, null));
    assertThat(ask("step-1", ORDER, 0).getState()).isEqualTo(CallState.DEFERRED);
    return id;
  }

  private Permit ask(String key, String arguments, long read) {
    AskPermit.Builder ask = driver.calling("t", key).setArguments(arguments);
    return driver.permit(ask.setApprovalMs(60_000L).setMessagesRead(read));
  }

  private void send(String id, String text) {
    driver.ask(new Send(id, text, true));
  }
}
