package dev.muster.kernel;

import static java.util.stream.Collectors.joining;

import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.Turn;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * What a model is shown of its conversation so far. Where that does not fit, the latest turns stay
 * whole, older ones are cut to their first words, and the oldest are left out.
 *
 * @param turns the oldest first
 * @param partial whether any are cut or left out
 */
record EarlierTurns(List<Said> turns, boolean partial) {
  static final EarlierTurns NONE = new EarlierTurns(List.of(), false);

  private static final int HEADINGS_TOKENS = 80;
  private static final int CUT_TOKENS = 60;
  private static final int LIKENESS_CHARS = 100;

  /**
   * One turn.
   *
   * @param speaker who answered, and how the turn ended if not well; it is never cut
   */
  record Said(String asked, String speaker, String answer) {
    static Said of(Turn turn, String ownAgent) {
      var asked = new StringBuilder(turn.getGoal());
      if (turn.getInput() != null) {
        asked.append('\n').append(PromptTexts.get("input")).append(": ").append(turn.getInput());
      }
      turn.getMessages().forEach(text -> asked.append(PromptTexts.get("turn_message", text)));
      String speaker =
          turn.getAgent().equals(ownAgent)
              ? PromptTexts.get("turn_own")
              : PromptTexts.get("turn_other", turn.getAgent());
      if (turn.getStatus() != Status.SUCCEEDED) {
        speaker += PromptTexts.get("turn_ended", words(turn.getStatus()), words(turn.getReason()));
      }
      return new Said(asked.toString(), speaker, answerOf(turn.getSummary(), turn.getOutput()));
    }

    /** A plain answer is both the output and, perhaps shortened, the summary. */
    private static String answerOf(String summary, @Nullable String output) {
      String shown = output == null ? "" : Json.show(PlainJson.parse(output));
      return shown.startsWith(summary.substring(0, Math.min(summary.length(), LIKENESS_CHARS)))
          ? shown
          : (summary + "\n" + shown).strip();
    }

    private static String words(Enum<?> symbol) {
      return symbol.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    String text() {
      return PromptTexts.get("turn", asked, speaker, answer);
    }

    int tokens() {
      return TokenEstimate.of(text());
    }

    Said cut(int tokensEach) {
      return new Said(
          TokenEstimate.shorten(asked, tokensEach),
          speaker,
          TokenEstimate.shorten(answer, tokensEach));
    }
  }

  static EarlierTurns of(List<Turn> turns, String ownAgent) {
    return new EarlierTurns(turns.stream().map(turn -> Said.of(turn, ownAgent)).toList(), false);
  }

  /** The same, within that many tokens. */
  EarlierTurns within(long tokens) {
    if (turns.isEmpty() || TokenEstimate.of(text()) <= tokens) {
      return this;
    }
    long left = tokens - HEADINGS_TOKENS;
    long forOlder = left / 3;
    boolean whole = true;
    List<Said> kept = new ArrayList<>();
    for (Said turn : turns.reversed()) {
      whole &= turn.tokens() <= left - forOlder;
      // The latest turn is the one that the goal most likely refers to.
      int tokensEach = kept.isEmpty() ? (int) Math.max(0, forOlder) : CUT_TOKENS;
      Said shown = whole ? turn : turn.cut(tokensEach);
      left -= shown.tokens();
      if (left < 0) {
        break;
      }
      kept.add(shown);
    }
    return new EarlierTurns(List.copyOf(kept.reversed()), true);
  }

  /** What goes before the goal; empty in a first turn. */
  String text() {
    if (turns.isEmpty()) {
      return partial ? PromptTexts.get("turns_left_out") : "";
    }
    return PromptTexts.get(
        "turns",
        partial ? PromptTexts.get("turns_partial") : "",
        turns.stream().map(Said::text).collect(joining()));
  }
}
