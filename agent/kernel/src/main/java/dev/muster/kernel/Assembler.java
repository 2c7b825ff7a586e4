package dev.muster.kernel;

import static java.util.stream.Collectors.joining;

import dev.muster.api.StepException;
import dev.muster.models.Prompt;
import dev.muster.models.Reply;
import dev.muster.schemas.task.ErrorClass;
import java.util.List;
import java.util.function.Supplier;

/** Keeps a conversation inside its window. */
final class Assembler {
  private final Conversation conversation;
  private final TaskState state;
  private final Briefing.Shares shares;
  private final List<Toolkit> toolkits;
  private final Supplier<List<Prompt.Function>> offer;
  private long window;
  private String lastWord = "";

  Assembler(
      Conversation conversation,
      TaskState state,
      Setup setup,
      List<Toolkit> toolkits,
      Supplier<List<Prompt.Function>> offer) {
    this.offer = offer;
    this.conversation = conversation;
    this.state = state;
    this.shares = setup.context();
    this.toolkits = toolkits;
    this.window = setup.model().inputTokens();
  }

  Conversation conversation() {
    return conversation;
  }

  /**
   * Tells the model something that it must see in its next call, even if a compaction comes first.
   */
  void tell(String text) {
    conversation.say(text);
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
    return conversation.segment() > 1;
  }

  void add(Reply reply, List<Prompt.Result> results) {
    conversation.add(reply, results);
    lastWord = "";
  }

  void fit() {
    List<Prompt.Function> tools = offer.get();
    // Providers refuse other tools before signed reasoning, and a history of calls without any
    // tool.
    boolean needsSegment =
        !tools.equals(conversation.tools())
            && (conversation.isSigned() || (tools.isEmpty() && conversation.hasCalls()));
    conversation.offer(tools);
    if (needsSegment || conversation.size().inWindow() > window) {
      compact();
    }
  }

  /** The provider's window is smaller than was thought, so this one shrinks for good. */
  void overflowed() {
    window = Math.min(window, conversation.size().inWindow()) * 2 / 3;
    compact();
  }

  private void compact() {
    if (!squeeze(window, shares.sum())) {
      throw new StepException(
          ErrorClass.CONTEXT_OVERFLOW,
          "the instructions, tools, goal and current step need about %d tokens, and the model's context has room for %d: shorten them, or raise context_tokens"
              .formatted(conversation.size().stable() + TokenEstimate.of(pinned()), window));
    }
  }

  /**
   * Starts a segment that fills a share of what the pinned parts leave; false if they do not fit.
   */
  boolean squeeze(long tokens, double share) {
    state.archive.compacted();
    String pinned = pinned();
    long room = Math.min(tokens, window) - conversation.size().stable() - TokenEstimate.of(pinned);
    if (room < Briefing.HEADINGS_TOKENS) {
      return false;
    }
    Briefing briefing = Briefing.of(state, shares, (int) (room * share));
    conversation.offer(offer.get());
    conversation.restart(new Briefing(briefing.text() + pinned, briefing.leftOut()));
    return true;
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
