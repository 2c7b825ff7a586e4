package dev.muster.journal.view;

import dev.muster.kit.erasure.ErasureMarks;
import dev.muster.kit.erasure.ErasurePass;
import dev.muster.kit.erasure.ErasureSlice;
import dev.muster.kit.store.Expiries;
import dev.muster.kit.store.Key;
import dev.muster.kit.store.KeyParts;
import dev.muster.kit.store.Store;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.journal.Fence;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.JournalHead;
import dev.muster.schemas.journal.Started;
import dev.muster.schemas.wire.StoredSerde;
import java.util.List;

/** Removes a user's journals, also those of tasks that the scheduler has forgotten. */
record JournalErasure(Store store) {
  List<ErasurePass> passes() {
    return List.of(
        new ErasurePass(Keys.HEADS, this::journal),
        ErasurePass.deleting(Expiries.INDEX, (slice, key, head) -> isMarked(Key.wrap(head))));
  }

  private Key journal(ErasureSlice slice, Key key, byte[] value) {
    if (!isMarked(key)) {
      markIfUsers(slice, key);
      if (!isMarked(key)) {
        return key.end();
      }
    }
    // A journal is not served from the moment that its first entry is gone.
    JournalHead head = StoredSerde.of(JournalHead.class).decode(value);
    do {
      head.setDropped(head.getDropped() + 1);
      Key entry = Keys.entries(key).number(head.getDropped());
      byte[] stored = store.get(entry);
      if (stored != null) {
        slice.spend(stored);
        slice.delete(entry, stored);
      }
    } while (head.getDropped() < head.getEntries() && !slice.isSpent());
    if (head.getDropped() < head.getEntries()) {
      store.put(key, head);
      return key;
    }
    store.delete(key);
    slice.countRemoved();
    return key.end();
  }

  /** A journal begins with its task's request, after the fences of attempts that never began. */
  private void markIfUsers(ErasureSlice slice, Key head) {
    Key entries = Keys.entries(head);
    store.scan(
        entries,
        entries.end(),
        (key, value) -> {
          slice.spend(value);
          JournalEntry entry = StoredSerde.of(JournalEntry.class).decode(value);
          if (entry.getBody() instanceof Started started) {
            Dispatch dispatch = started.getDispatch();
            String user = dispatch.getRequest().getUser();
            long incarnation = entry.getRef().getIncarnation();
            if (user != null && slice.isUser(user) && incarnation <= slice.erasure().getOffset()) {
              slice.found(entry.getRef().getTaskId(), incarnation, dispatch.getInputHash());
            }
          }
          return entry.getBody() instanceof Fence;
        });
  }

  private boolean isMarked(Key head) {
    var parts = new KeyParts(head);
    return ErasureMarks.coversTask(store, parts.text(), parts.number());
  }
}
