package dev.muster.cli.debug;

import static dev.muster.schemas.journal.DeltaKind.ARGUMENTS;
import static dev.muster.schemas.journal.DeltaKind.CALL;
import static dev.muster.schemas.journal.DeltaKind.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.journal.Abandoned;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.DeltaKind;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.Payload;
import dev.muster.schemas.journal.Planned;
import dev.muster.schemas.journal.Printed;
import dev.muster.schemas.journal.ReplyDelta;
import dev.muster.schemas.journal.StepHead;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.journal.StepStatus;
import dev.muster.schemas.json.PlainJson;
import java.util.List;
import org.junit.jupiter.api.Test;

class LogViewTest {
  private static final AttemptRef REF = new AttemptRef("t", 0L, 1);
  private static final StepHead MODEL =
      new StepHead(2, StepKind.METERED, "model", new Payload("null", null));

  @Test
  void replyShowsAsItComesAndIsNotPrintedAgain() {
    Object[] live = {
      planned(3),
      delta(3, 0, TEXT, "Let me "),
      delta(3, 1, TEXT, "look."),
      delta(3, 2, CALL, "probe"),
      delta(3, 3, ARGUMENTS, "{\"n\"")
    };
    JournalEntry finished =
        reply(4, "Let me look.", "{\"name\":\"probe\",\"arguments\":\"{\\\"n\\\":1}\"}");
    String whole = "== #2 model\nLet me look.\n-> probe {\"n\":1}\n";

    assertThat(shown(live)).isEqualTo("== #2 model\nLet me look.\n-> probe {\"n\"\n");
    assertThat(shown(live[0], live[1], live[2], live[3], live[4], finished)).isEqualTo(whole);
    assertThat(shown(planned(3), finished, live[1], live[2])).isEqualTo(whole);
  }

  @Test
  void retryThatSaysTheSameCarriesOn() {
    assertThat(
            shown(
                planned(3),
                delta(3, 0, TEXT, "The disk is"),
                abandoned(4),
                planned(5),
                delta(5, 0, TEXT, "The di"),
                delta(5, 1, TEXT, "sk is full"),
                reply(6, "The disk is full.", "")))
        .isEqualTo("== #2 model\nThe disk is full.\n");
  }

  @Test
  void retryThatSaysSomethingElseIsSetApart() {
    assertThat(
            shown(
                planned(3),
                delta(3, 0, TEXT, "The disk"),
                abandoned(4),
                planned(5),
                delta(3, 1, TEXT, " is late"),
                delta(5, 0, TEXT, "It is"),
                reply(6, "It is full.", "")))
        .isEqualTo("== #2 model\nThe disk\n" + LogView.BEGINS_AGAIN + "\nIt is full.\n");
  }

  @Test
  void lostOrRepeatedDeltasLeaveTheTextWhole() {
    assertThat(
            shown(
                planned(3),
                delta(3, 0, TEXT, "one"),
                delta(3, 0, TEXT, "one"),
                delta(3, 2, TEXT, " three"),
                reply(4, "one two three", "")))
        .isEqualTo("== #2 model\none two three\n");
  }

  @Test
  void deltasWaitForWhatWasPrintedBeforeThem() {
    assertThat(
            shown(
                delta(3, 0, TEXT, "Done\u001b[2J"),
                entry(2, new Printed(1, "probe", "stderr", "10%\r20%\n")),
                planned(3)))
        .isEqualTo("== #1 probe (stderr)\n10%\n20%\n== #2 model\nDone\\u001b[2J\n");
  }

  private static String shown(Object... arrivals) {
    return dev.muster.cli.Printed.by(
        output -> {
          var view = new LogView(output, StepView::value, true);
          for (Object arrival : List.of(arrivals)) {
            if (arrival instanceof ReplyDelta delta) {
              view.add(delta);
            } else {
              view.add((JournalEntry) arrival);
            }
            view.showDeltas();
          }
          view.finish();
        });
  }

  private static ReplyDelta delta(int sequence, int index, DeltaKind kind, String text) {
    return new ReplyDelta(REF, 2, sequence, index, kind, text);
  }

  private static JournalEntry planned(int sequence) {
    return entry(sequence, new Planned(MODEL, null, true));
  }

  private static JournalEntry abandoned(int sequence) {
    return entry(sequence, Abandoned.newBuilder().setNumber(2).setDetail("cut off").build());
  }

  private static JournalEntry reply(int sequence, String text, String calls) {
    var result =
        PlainJson.parse("{\"reply\":{\"text\":\"%s\",\"calls\":[%s]}}".formatted(text, calls));
    return entry(
        sequence,
        Committed.newBuilder()
            .setStep(MODEL)
            .setStatus(StepStatus.DONE)
            .setResult(new Payload(result.toString(), null))
            .build());
  }

  private static JournalEntry entry(int sequence, Object body) {
    return JournalEntry.newBuilder().setRef(REF).setSequence(sequence).setBody(body).build();
  }
}
