package dev.muster.journal.view;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.StoreView;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.JournalHead;
import dev.muster.schemas.journal.JournalPage;
import dev.muster.schemas.wire.StoredSerde;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Asks for one page of a journal.
 *
 * @param incarnation which use of the task id; null for the latest
 * @param after the number of the last entry already read; null for the first page
 * @param fromCheckpoint whether the first page starts at the last checkpoint
 */
public record JournalQuery(
    String taskId,
    @Nullable Long incarnation,
    @Nullable Long after,
    boolean fromCheckpoint,
    int limit) {

  private static final int PAGE_BYTES = 2 * 1024 * 1024;

  /** Nothing if there is no such journal, or if it is being dropped and so is no longer whole. */
  public Optional<JournalPage> answer(StoreView view) {
    Optional<Key> key =
        incarnation == null ? latestHead(view) : Optional.of(Keys.head(taskId, incarnation));
    return key.flatMap(found -> view.get(found, JournalHead.class))
        .filter(head -> head.getDropped() == 0)
        .map(head -> page(view, Keys.entries(key.orElseThrow()), head));
  }

  private Optional<Key> latestHead(StoreView view) {
    List<Key> last = new ArrayList<>();
    Key heads = Keys.heads(taskId);
    view.scanBack(heads, heads.end(), (key, value) -> !last.add(key));
    return last.stream().findFirst();
  }

  private JournalPage page(StoreView view, Key entries, JournalHead head) {
    long start = fromCheckpoint ? Math.max(0, head.getCheckpoint() - 1) : 0;
    long read = after == null ? start : Math.max(0, after);
    List<JournalEntry> page = new ArrayList<>();
    long bytes = 0;
    while (read < head.getEntries() && page.size() < limit && bytes < PAGE_BYTES) {
      byte[] value = view.get(entries.number(++read));
      if (value == null) {
        throw new IllegalStateException("the journal of " + taskId + " lacks entry " + read);
      }
      page.add(StoredSerde.of(JournalEntry.class).decode(value));
      bytes += value.length;
    }
    return new JournalPage(page, read < head.getEntries() ? Long.toString(read) : null);
  }
}
