package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Effect;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.models.Turn;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.rows.RowLabels;
import dev.muster.schemas.task.Status;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A model that is resumed, and chooses a call that has already had its effect. */
class RepeatedEffectTest {
  private static final Turn PAY = call("pay", "{'invoice':'a1','amount':5.5}");
  private static final Turn GIVE_UP = call("report", "{'status':'failed','summary':'No receipt.'}");
  private static final Turn DONE = say("Paid.");

  @RegisterExtension final Rig rig = new Rig();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void eachLaterTryGetsTheRecordedResult(boolean idempotent) {
    Turn respelled = call("pay", "{'amount':5.50,'invoice':' a1','note':null}");
    play(pay().idempotent(idempotent), PAY, GIVE_UP, respelled, GIVE_UP, PAY, DONE);

    resume();
    resume();

    assertThat(rig.report().getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(rig.made()).hasSize(1);
    assertThat(rig.seen(4)).contains("was not made again");
    assertThat(rig.seenLast().split("receipt-1", -1)).hasSize(4);
  }

  @Test
  void aCallWhoseOutputBrokeItsSchemaHasStillHadItsEffect() {
    play(pay().output(PlainJson.parse("{\"type\":\"object\"}")), PAY, GIVE_UP, PAY, GIVE_UP);
    resume();
    rig.report();

    assertThat(rig.made()).hasSize(1);
  }

  @Test
  void aSensitiveResultStaysOutOfTheJournal() {
    play(pay().sensitive(true), PAY, GIVE_UP, PAY, DONE);
    resume();
    rig.report();

    assertThat(rig.made()).hasSize(1);
    assertThat(rig.run().backend().journal().toString()).doesNotContain("receipt-1");
  }

  @ParameterizedTest
  @CsvSource({"a2, false", "a1, true"})
  void otherArgumentsAndPollingToolsRun(String invoice, boolean polling) {
    Turn second = call("pay", "{'invoice':'" + invoice + "','amount':5.5}");
    play(pay().polling(polling), PAY, GIVE_UP, second, DONE);
    resume();
    rig.report();

    assertThat(rig.made()).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource({"false, 2", "true, 1"})
  void whatFollowsASuccessIsNewWorkExceptInARow(boolean row, int payments) {
    if (row) {
      rig.request().setLabels(RowLabels.of("invoices", 1, 1));
    }
    play(pay(), PAY, DONE, PAY, DONE);
    resume();
    rig.report();

    assertThat(rig.made()).hasSize(payments);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anApproverIsAskedAgainOnlyAfterAnEdit(boolean edits) {
    Turn between = edits ? call("edit", "{}") : call("look", "{'q':'x'}");
    play(pay().approval(true), PAY, GIVE_UP, between, PAY, DONE);
    rig.withLook()
        .tool(
            Rig.spec("edit").effect(Effect.LOCAL),
            arguments -> ToolResult.of("Edited", TextNode.valueOf("")));
    approve();
    resume();
    if (edits) {
      approve();
    }
    rig.report();

    assertThat(rig.made()).filteredOn(made -> made.startsWith("pay")).hasSize(edits ? 2 : 1);
  }

  private static ToolSpec.Builder pay() {
    return Rig.spec("pay").effect(Effect.EXTERNAL).approval(false);
  }

  private void play(ToolSpec.Builder tool, Turn... turns) {
    rig.playing(turns)
        .tool(
            tool,
            arguments -> ToolResult.of("Paid", TextNode.valueOf("receipt-" + rig.made().size())));
  }

  private void approve() {
    List<String> calls = rig.parked().getCalls();
    rig.run().backend().answer(calls.getFirst(), CallState.GRANTED, null);
  }

  private void resume() {
    rig.report();
    rig.run().resume();
  }
}
