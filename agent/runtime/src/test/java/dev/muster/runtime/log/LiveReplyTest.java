package dev.muster.runtime.log;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.api.Step.Piece;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.journal.ReplyDelta;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.Test;

class LiveReplyTest {
  private final List<ReplyDelta> sent = new ArrayList<>();
  private final Queue<Runnable> timers = new ArrayDeque<>();
  private final LiveReply reply =
      new LiveReply(new AttemptRef("t", 0L, 1), 2, () -> 7, sent::add, timers::add);

  private List<String> sent() {
    return sent.stream().map(d -> d.getIndex() + " " + d.getKind() + " " + d.getText()).toList();
  }

  @Test
  void piecesOfOneKindAreJoinedButCallsStayApart() {
    List.of("a", "b", "c").forEach(text -> reply.add(Piece.TEXT, text));
    reply.add(Piece.CALL, "one");
    reply.add(Piece.CALL, "two");
    assertThat(sent).isEmpty();
    assertThat(timers).hasSize(1);

    timers.remove().run();
    reply.add(Piece.ARGUMENTS, "{}");
    reply.close();
    reply.add(Piece.TEXT, "late");
    timers.forEach(Runnable::run);

    assertThat(sent())
        .containsExactly("0 TEXT abc", "1 CALL one", "2 CALL two", "3 ARGUMENTS {}", "4 END ");
    assertThat(sent).allMatch(delta -> delta.getSequence() == 7);
  }

  @Test
  void halfACharacterWaitsForTheOtherHalf() {
    reply.add(Piece.TEXT, "\ud83d");
    timers.remove().run();
    reply.add(Piece.TEXT, "\ude00");
    timers.remove().run();

    assertThat(sent()).containsExactly("0 TEXT \ud83d\ude00");
  }

  @Test
  void endlessReplyIsBounded() {
    for (int i = 0; i < 10_000; i++) {
      reply.add(Piece.TEXT, "x".repeat(1_000));
    }
    reply.close();

    assertThat(sent.getFirst().getText()).hasSizeBetween(250_000, 256 * 1024);
  }

  @Test
  void stepThatShowsNothingSendsNothing() {
    reply.close();

    assertThat(sent).isEmpty();
  }
}
