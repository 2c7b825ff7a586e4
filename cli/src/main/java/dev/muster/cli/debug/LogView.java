package dev.muster.cli.debug;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.Tone;
import dev.muster.kernel.replay.Recording;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.journal.Abandoned;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.DeltaKind;
import dev.muster.schemas.journal.Ended;
import dev.muster.schemas.journal.Fence;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.Payload;
import dev.muster.schemas.journal.Planned;
import dev.muster.schemas.journal.Printed;
import dev.muster.schemas.journal.ReplyDelta;
import dev.muster.schemas.journal.Started;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Prints a journal's output and replies. Deltas show a reply early: they wait until the journal has
 * got as far as their try, and the finished reply adds only what they have not shown.
 */
final class LogView {
  static final String BEGINS_AGAIN = "[That reply was broken off. It begins again.]";

  private final Output output;
  private final Function<Payload, JsonNode> payloads;
  private final boolean headings;
  private final Deque<ReplyDelta> early = new ArrayDeque<>();
  private @Nullable JournalEntry last;
  private String heading = "";
  private boolean lineOpen;
  private boolean answerShown;

  /** The plan of the try that is under way. */
  private @Nullable JournalEntry plan;

  private final StringBuilder thisTry = new StringBuilder();
  private int nextIndex;

  /** What the reader has seen of the reply of {@link #shownStep}, over all its tries. */
  private String shown = "";

  private int shownStep;

  LogView(Output output, Function<Payload, JsonNode> payloads, boolean headings) {
    this.headings = headings;
    this.output = output;
    this.payloads = payloads;
  }

  void add(JournalEntry entry) {
    last = entry;
    switch (entry.getBody()) {
      case Printed printed -> print(entry, printed);
      case Planned planned -> begin(entry);
      case Committed step -> {
        begin(null);
        if (Recording.isModelCall(step)) {
          print(entry, step);
        }
      }
      case Abandoned abandoned -> begin(null);
      case Started started -> begin(null);
      case Ended ended -> begin(null);
      case Fence fence -> begin(null);
      default -> {}
    }
  }

  void add(ReplyDelta delta) {
    early.add(delta);
  }

  /** Prints the deltas that the journal has caught up with. */
  void showDeltas() {
    while (!early.isEmpty() && !isAhead(early.getFirst())) {
      ReplyDelta delta = early.removeFirst();
      // After a lost piece the text would mislead, so the rest waits for the journal.
      if (isUnderWay(delta) && delta.getIndex() == nextIndex && delta.getKind() != DeltaKind.END) {
        nextIndex++;
        thisTry.append(
            delta.getKind() == DeltaKind.CALL ? callLine(delta.getText()) : delta.getText());
        output.json(
            json("delta", delta.getRef(), delta.getStep())
                .put("index", delta.getIndex())
                .put("kind", delta.getKind().name())
                .put("text", delta.getText()));
        showReply(delta.getRef(), delta.getStep(), thisTry.toString(), false);
      }
    }
  }

  /** Ends an open line, and says whether there was anything to print. */
  boolean finish() {
    endLine();
    return !heading.isEmpty();
  }

  boolean hasShownAnswer() {
    return answerShown;
  }

  private void begin(@Nullable JournalEntry planned) {
    plan = planned;
    thisTry.setLength(0);
    nextIndex = 0;
  }

  private boolean isAhead(ReplyDelta delta) {
    if (last == null) {
      return true;
    }
    AttemptRef read = last.getRef();
    AttemptRef ref = delta.getRef();
    return ref.getIncarnation() == read.getIncarnation()
        && (ref.getAttempt() > read.getAttempt()
            || (ref.equals(read) && delta.getSequence() > last.getSequence()));
  }

  private boolean isUnderWay(ReplyDelta delta) {
    return plan != null
        && plan.getRef().equals(delta.getRef())
        && plan.getSequence() <= delta.getSequence();
  }

  private void print(JournalEntry entry, Printed printed) {
    output.json(
        json("printed", entry.getRef(), printed.getNumber())
            .put("at", entry.getAt().toString())
            .put("source", printed.getSource())
            .put("stream", printed.getStream())
            .put("text", printed.getText()));
    head(
        entry.getRef(),
        printed.getNumber(),
        printed.getSource() + " (" + printed.getStream() + ")");
    write(printed.getText().replaceAll("\r\n?", "\n"));
  }

  private void print(JournalEntry entry, Committed step) {
    int number = step.getStep().getNumber();
    if (step.getError() != null) {
      String message = step.getError().getMessage();
      output.json(
          json("error", entry.getRef(), number)
              .put("at", entry.getAt().toString())
              .put("text", message));
      head(entry.getRef(), number, "model");
      endLine();
      write("[No reply: " + message + "]\n");
      shown = "";
      return;
    }
    JsonNode reply = payloads.apply(step.getResult()).path("reply");
    if (!reply.path("calls").isArray()) {
      // An agent's own metered step may have the same name.
      return;
    }
    var text = new StringBuilder(reply.path("text").asText());
    for (JsonNode call : reply.path("calls")) {
      text.append(callLine(call.path("name").asText())).append(call.path("arguments").asText());
    }
    output.json(
        json("reply", entry.getRef(), number)
            .put("at", entry.getAt().toString())
            .put("text", reply.path("text").asText())
            .set("calls", reply.path("calls")));
    showReply(entry.getRef(), number, text.toString(), true);
    endLine();
    answerShown = reply.path("calls").isEmpty();
  }

  /** Printed text cannot be taken back, so a try that says the same carries on from it. */
  private void showReply(AttemptRef ref, int step, String soFar, boolean finished) {
    String text = soFar.strip();
    if (step != shownStep) {
      shownStep = step;
      shown = "";
    }
    if (shown.startsWith(text) && (!finished || shown.equals(text))) {
      return;
    }
    if (!text.startsWith(shown)) {
      endLine();
      output.line(Tone.QUIET, BEGINS_AGAIN, "");
      shown = "";
    }
    if (shown.isEmpty()) {
      head(ref, step, "model");
    }
    write(text.substring(shown.length()));
    shown = text;
  }

  private static String callLine(String tool) {
    return "\n-> " + tool + " ";
  }

  private static ObjectNode json(String type, AttemptRef ref, int step) {
    return Api.body().put("type", type).put("attempt", ref.getAttempt()).put("step", step);
  }

  private void head(AttemptRef ref, int step, String source) {
    String next =
        (step > 0 ? "#" + step + " " : "")
            + source
            + (ref.getAttempt() > 1 ? ", attempt " + ref.getAttempt() : "");
    if (!next.equals(heading)) {
      endLine();
      if (headings) {
        output.line(Tone.HEADING, "== " + next, "");
      }
      heading = next;
    }
  }

  private void write(String text) {
    if (!text.isEmpty()) {
      output.part(text);
      lineOpen = !text.endsWith("\n");
    }
  }

  private void endLine() {
    if (lineOpen) {
      write("\n");
    }
  }
}
