package dev.muster.kernel;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonMerge;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.api.StepException;
import dev.muster.schemas.task.ErrorClass;
import java.util.List;
import java.util.function.Supplier;

/** Keeps a conversation inside its window. */
final class ContextAssembler {
  @JsonMerge private final Transcript transcript;
  private final TaskState state;
  private final ContextSummary.Shares shares;
  private final transient List<Toolkit> toolkits;
  private final Supplier<List<Prompt.Function>> offer;
  private final EarlierTurns earlierTurns;
  private long window;
  private String lastWord = "";

  ContextAssembler(
      Transcript transcript,
      TaskState state,
      Setup setup,
      List<Toolkit> toolkits,
      Supplier<List<Prompt.Function>> offer) {
    this.offer = offer;
    this.transcript = transcript;
    this.state = state;
    this.shares = setup.context();
    this.toolkits = toolkits;
    this.window = setup.model().inputTokens();
    this.earlierTurns = setup.earlierTurns();
    transcript.recall(turnsWithin(window - transcript.size().stable()));
  }

  Transcript transcript() {
    return transcript;
  }

  /**
   * Tells the model something that it must see in its next call, even if a compaction comes first.
   */
  void tell(String text) {
    transcript.say(text);
    lastWord += "\n\n" + text;
  }

  void update(Toolkit.Update update) {
    if (update.retracts()) {
      compact();
    } else {
      tell(update.text());
    }
  }

  boolean hasCompacted() {
    return transcript.segment() > 1;
  }

  void add(Reply reply, List<Prompt.Result> results) {
    transcript.add(reply, results);
    lastWord = "";
  }

  void fit() {
    List<Prompt.Function> tools = offer.get();
    // Providers refuse other tools before signed reasoning, and a history of calls without any
    // tool.
    boolean needsSegment =
        !tools.equals(transcript.tools())
            && (transcript.isSigned() || (tools.isEmpty() && transcript.hasCalls()));
    transcript.offer(tools);
    if (needsSegment || transcript.size().inWindow() > window) {
      compact();
    }
  }

  /** The provider's window is smaller than was thought, so this one shrinks for good. */
  void overflowed() {
    window = Math.min(window, transcript.size().inWindow()) * 2 / 3;
    compact();
  }

  private void compact() {
    if (!squeeze(window, shares.sum())) {
      throw new StepException(
          ErrorClass.CONTEXT_OVERFLOW,
          "the instructions, tools, goal and current step need about %d tokens, and the model's context has room for %d: shorten them, or raise context_tokens"
              .formatted(transcript.size().stable() + TokenEstimate.of(pinned()), window));
    }
  }

  /**
   * Starts a segment that fills a share of what the pinned parts leave; false if they do not fit.
   */
  boolean squeeze(long tokens, double share) {
    state.archive.compacted();
    String pinned = pinned();
    long room = Math.min(tokens, window) - transcript.size().stable() - TokenEstimate.of(pinned);
    if (room < ContextSummary.HEADINGS_TOKENS) {
      return false;
    }
    String turns = turnsWithin(room - ContextSummary.HEADINGS_TOKENS);
    room -= TokenEstimate.of(turns);
    ContextSummary contextSummary = ContextSummary.of(state, shares, (int) (room * share));
    transcript.offer(offer.get());
    transcript.restart(
        new ContextSummary(contextSummary.text() + pinned, contextSummary.leftOut()));
    transcript.recall(turns);
    return true;
  }

  /** The other half of the room is for the task's own work. */
  private String turnsWithin(long room) {
    return earlierTurns.within(room / 2).text();
  }

  private String pinned() {
    return toolkits.stream()
            .flatMap(toolkit -> toolkit.pinned().stream())
            .filter(text -> !lastWord.contains(text))
            .map(text -> "\n\n" + text)
            .collect(joining())
        + lastWord;
  }
}
