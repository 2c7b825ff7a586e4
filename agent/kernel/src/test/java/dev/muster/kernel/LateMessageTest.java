package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.ToolResult;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.schemas.admission.Arrivals;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LateMessageTest {
  private static final Turn REFUND = call("refund", "{'order':7}");

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aMessageDuringTheLastCallIsReadBeforeTheReport() {
    interruptFirstCall();

    assertThat(rig.report().getSummary()).isEqualTo("No refund, then.");
    assertThat(rig.run().control().messagesRead()).isEqualTo(1);
  }

  @Test
  void withNoBudgetToReadItTheAnswerStandsAndTheMessageCountsAsUnread() {
    interruptFirstCall();
    rig.allowance().setSteps(1L);

    Report report = rig.report();
    assertThat(report.getReason()).isEqualTo(Reason.BUDGET_EXHAUSTED);
    assertThat(report.getStatus()).isEqualTo(Status.PARTIAL);
    assertThat(report.getSummary()).contains("Refund it.");
    assertThat(rig.run().control().messagesRead()).isZero();
  }

  @Test
  void theModelMayDropAnApprovedCallOnceItHasReadTheMessage() {
    approveAfterMessage(say("Not refunded."));

    Report report = rig.report();
    assertThat(rig.made()).isEmpty();
    assertThat(rig.seen(2))
        .contains("did not run", "do not refund")
        .doesNotContain("does not work");
    assertThat(report.getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(report.getUsage().getRetries()).isZero();
  }

  @Test
  void theModelMayMakeTheCallAgain() {
    approveAfterMessage(REFUND, say("Refunded."));
    approve();

    assertThat(rig.report().getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(rig.made()).containsExactly("refund {\"order\":7}");
  }

  private void interruptFirstCall() {
    rig.serving(
        new ScriptedServer(
            Provider.OPENAI,
            request -> {
              if (request.toString().contains("do not refund")) {
                return say("No refund, then.");
              }
              rig.run().backend().send("do not refund");
              rig.run().control().nudge(Arrivals.newBuilder().setMessages(1).build());
              return say("Refund it.");
            }));
  }

  private void approveAfterMessage(Turn... then) {
    var turns = new Turn[then.length + 1];
    turns[0] = REFUND;
    System.arraycopy(then, 0, turns, 1, then.length);
    rig.playing(turns)
        .tool(
            Rig.spec("refund").approval(true),
            arguments -> ToolResult.of("Refunded", TextNode.valueOf("ok")));
    approve();
    rig.run().backend().send("do not refund");
  }

  private void approve() {
    String call = rig.parked().getCalls().getFirst();
    rig.run().backend().answer(call, CallState.GRANTED, null);
  }
}
