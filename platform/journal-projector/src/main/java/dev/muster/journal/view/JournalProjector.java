package dev.muster.journal.view;

import dev.muster.kit.erasure.ErasureMarks;
import dev.muster.kit.erasure.StoreEraser;
import dev.muster.kit.store.Expiries;
import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import dev.muster.kit.streams.Delivery;
import dev.muster.kit.streams.Outbox;
import dev.muster.kit.streams.Projection;
import dev.muster.kit.streams.Projector;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.journal.Checkpointed;
import dev.muster.schemas.journal.Fence;
import dev.muster.schemas.journal.Forget;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.JournalHead;
import dev.muster.schemas.journal.Started;
import dev.muster.schemas.routes.ServiceName;
import dev.muster.schemas.topics.Topic;
import java.time.Duration;
import java.util.List;

/** Appends entries to their journals, except for repeats and what a superseded attempt writes. */
public final class JournalProjector implements Projector<JournalEntry> {
  public static final Projection<JournalEntry> PROJECTION =
      new Projection<>(
          "journal",
          Topic.JOURNAL,
          List.of(Topic.ERASURES),
          JournalProjector::new,
          Duration.ofMillis(40));

  /**
   * A journal goes when the scheduler forgets its task. That word may never come for one that an
   * earlier release began, or that holds only a lost attempt's late writes. Those go this long
   * after the later of their last entry and their task's deadline.
   */
  static final Duration RETENTION = Duration.ofDays(30);

  private static final int DROPPED_AT_ONCE = 32;

  private final Store store;
  private final Expiries expiries;
  private final StoreEraser<JournalEntry> eraser;

  JournalProjector(Store store) {
    this.store = store;
    this.expiries = new Expiries(store);
    this.eraser =
        new StoreEraser<>(
            store,
            ServiceName.JOURNAL,
            Topic.JOURNAL,
            new JournalErasure(store).passes(),
            done -> {});
  }

  @Override
  public void apply(JournalEntry entry, Delivery delivery, Outbox outbox) {
    if (!eraser.serves(entry, entry.getBody(), delivery, outbox)) {
      project(entry, delivery.timeMs());
    }
  }

  /** A later attempt reads its journal as soon as its first entry is in. */
  @Override
  public boolean isAwaited(JournalEntry entry) {
    return entry.getBody() instanceof Erasure
        || (entry.getBody() instanceof Started && entry.getRef().getAttempt() > 1);
  }

  @Override
  public long nextClockMs() {
    return expiries.nextLookMs();
  }

  @Override
  public void onClock(long nowMs, Outbox outbox) {
    dropDue(nowMs);
  }

  void dropDue(long now) {
    expiries.takeDue(now).forEach(due -> dropSlice(due, now));
  }

  void project(JournalEntry entry, long now) {
    dropDue(now);
    Key key = Keys.head(entry.getRef().getTaskId(), entry.getRef().getIncarnation());
    JournalHead head = store.get(key, JournalHead.class).orElseGet(JournalHead::new);
    if (head.getForgotten() || (head.getEntries() == 0 && isErased(entry.getRef()))) {
      return;
    }
    if (entry.getBody() instanceof Forget) {
      if (head.getEntries() > 0 && head.getExpiresMs() == 0) {
        head.setForgotten(true);
        dropSlice(key, head, now);
      }
    } else if (isNews(entry, head)) {
      append(key, head, entry, now);
    }
  }

  private boolean isErased(AttemptRef ref) {
    return ErasureMarks.coversTask(store, ref.getTaskId(), ref.getIncarnation());
  }

  private static boolean isNews(JournalEntry entry, JournalHead head) {
    int attempt = entry.getRef().getAttempt();
    if (attempt != head.getAttempt()) {
      return attempt > head.getAttempt();
    }
    return !head.getFenced()
        && (entry.getBody() instanceof Fence || entry.getSequence() > head.getSequence());
  }

  private void append(Key key, JournalHead head, JournalEntry entry, long now) {
    long number = head.getEntries() + 1;
    head.setEntries(number);
    head.setAttempt(entry.getRef().getAttempt());
    head.setSequence(entry.getSequence());
    head.setFenced(entry.getBody() instanceof Fence);
    if (entry.getBody() instanceof Checkpointed) {
      head.setCheckpoint(number);
    }
    boolean stray =
        number == 1 && !(entry.getBody() instanceof Started || entry.getBody() instanceof Fence);
    if (stray || head.getExpiresMs() > 0) {
      long activeUntil =
          entry.getBody() instanceof Started started
              ? Math.max(now, started.getDispatch().getDeadlineMs())
              : now;
      head.setExpiresMs(Math.max(head.getExpiresMs(), activeUntil + RETENTION.toMillis()));
    }
    if (stray) {
      expiries.add(key, head.getExpiresMs());
    }
    store.put(Keys.entries(key).number(number), entry);
    store.put(key, head);
  }

  private void dropSlice(Key key, long now) {
    store.get(key, JournalHead.class).ifPresent(head -> dropSlice(key, head, now));
  }

  private void dropSlice(Key key, JournalHead head, long now) {
    if (head.getExpiresMs() > now) {
      expiries.add(key, head.getExpiresMs());
      return;
    }
    long upTo = Math.min(head.getEntries(), head.getDropped() + DROPPED_AT_ONCE);
    for (long number = head.getDropped() + 1; number <= upTo; number++) {
      store.delete(Keys.entries(key).number(number));
    }
    if (upTo == head.getEntries()) {
      store.delete(key);
    } else {
      head.setDropped(upTo);
      store.put(key, head);
      expiries.add(key, now);
    }
  }
}
