package dev.muster.runtime.log;

import dev.muster.api.Step;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.journal.DeltaKind;
import dev.muster.schemas.journal.ReplyDelta;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntSupplier;

/** Gathers the pieces of one try's reply, and passes them on at most ten times a second. */
public final class LiveReply implements AutoCloseable {
  /** What comes after this much is not shown until the reply is finished. */
  private static final int MOST_CHARS = 256 * 1024;

  /** What a delta costs besides its text. */
  private static final int DELTA_COST = 16;

  private static final Executor SOON =
      CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS, Runnable::run);

  private record Gathered(DeltaKind kind, StringBuilder text) {}

  private final AttemptRef ref;
  private final int step;
  private final IntSupplier lastEntry;
  private final Consumer<ReplyDelta> watchers;
  private final Executor later;
  private final List<Gathered> unsent = new ArrayList<>();
  private int sequence;
  private int index;
  private long size;
  private boolean closed;

  /** {@code lastEntry} gives the sequence of the last journal entry; neither callback may wait. */
  public LiveReply(AttemptRef ref, int step, IntSupplier lastEntry, Consumer<ReplyDelta> watchers) {
    this(ref, step, lastEntry, watchers, SOON);
  }

  LiveReply(
      AttemptRef ref,
      int step,
      IntSupplier lastEntry,
      Consumer<ReplyDelta> watchers,
      Executor later) {
    this.ref = ref;
    this.step = step;
    this.lastEntry = lastEntry;
    this.watchers = watchers;
    this.later = later;
  }

  public synchronized void add(Step.Piece piece, String text) {
    if (size == 0) {
      sequence = lastEntry.getAsInt();
    }
    size += text.length();
    if (closed || text.isEmpty() || size > MOST_CHARS) {
      return;
    }
    if (unsent.isEmpty()) {
      later.execute(this::flush);
    }
    DeltaKind kind = DeltaKind.valueOf(piece.name());
    if (unsent.isEmpty() || unsent.getLast().kind() != kind || kind == DeltaKind.CALL) {
      unsent.add(new Gathered(kind, new StringBuilder()));
      size += DELTA_COST;
    }
    unsent.getLast().text().append(text);
  }

  private synchronized void flush() {
    if (!closed && !unsent.isEmpty()) {
      StringBuilder last = unsent.getLast().text();
      // Half a character has no UTF-8 form.
      if (Character.isHighSurrogate(last.charAt(last.length() - 1))) {
        later.execute(this::flush);
        return;
      }
    }
    unsent.forEach(piece -> send(piece.kind(), piece.text().toString()));
    unsent.clear();
  }

  private void send(DeltaKind kind, String text) {
    watchers.accept(new ReplyDelta(ref, step, sequence, index++, kind, text));
  }

  @Override
  public synchronized void close() {
    closed = true;
    flush();
    if (index > 0) {
      send(DeltaKind.END, "");
    }
  }
}
