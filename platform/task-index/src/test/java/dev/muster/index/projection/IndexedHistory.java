package dev.muster.index.projection;

import dev.muster.index.store.CostTotals;
import dev.muster.index.store.EntryStore;
import dev.muster.index.store.TaskFilter;
import dev.muster.index.store.TaskSearch;
import dev.muster.index.store.TimeSpan;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.index.IndexCheckpoint;
import dev.muster.schemas.index.IndexedTask;
import dev.muster.schemas.journal.JournalEntry;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.lucene.util.IOFunction;

/** A history that goes straight into a store, with no broker. */
public final class IndexedHistory extends History implements AutoCloseable {
  public final EntryStore store;
  final IndexCheckpoint progress = IndexCheckpoint.newBuilder().build();
  private final TaskProjector projector;
  private Object command = "";
  private long commands;
  private long events;

  public IndexedHistory(Path folder) throws IOException {
    store = EntryStore.open(folder);
    projector = new TaskProjector(store, progress, offset -> command);
  }

  @Override
  protected long admit(Object next) {
    command = next;
    return commands++;
  }

  @Override
  protected void decide(Event event) {
    projector.apply(event, events++);
  }

  @Override
  protected void journal(JournalEntry entry) {
    projector.apply(entry);
  }

  /** Commits first, so that what follows is applied to entries read back from Lucene. */
  public <T> T search(IOFunction<TaskSearch, T> query) {
    try {
      store.commit(Map.of());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return store.search(query);
  }

  public List<String> ids(TaskFilter filter) {
    return tasks(filter).stream().map(IndexedTask::getTaskId).toList();
  }

  List<IndexedTask> tasks(TaskFilter filter) {
    return search(search -> search.tasks(filter, null, 100)).getTasks();
  }

  /** Each group as its name, tasks and tokens. */
  List<String> costs(String by, TimeSpan span) {
    return search(search -> search.costs(new CostTotals(by, span, false))).stream()
        .map(group -> group.getGroup() + " " + group.getTasks() + " " + group.getTokens())
        .toList();
  }

  List<String> costs(String by) {
    return costs(by, TimeSpan.ALWAYS);
  }

  @Override
  public void close() throws IOException {
    store.close();
  }
}
