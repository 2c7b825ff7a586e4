package dev.muster.index.store;

import dev.muster.schemas.index.IndexEntry;
import dev.muster.schemas.index.IndexedTask;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.lucene.document.Document;
import org.apache.lucene.index.CorruptIndexException;
import org.apache.lucene.index.IndexFormatTooNewException;
import org.apache.lucene.index.IndexFormatTooOldException;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.Term;
import org.apache.lucene.index.TieredMergePolicy;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.SearcherManager;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.FSDirectory;
import org.apache.lucene.util.IOFunction;
import org.apache.lucene.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * The entries. Changes wait on the heap until a query or a commit needs them, so a short task is
 * indexed once and not at each step. One thread writes; any may call {@link #search}.
 */
public final class EntryStore implements Closeable {
  private static final List<Facet> LOOKED_UP = List.of(Facet.TASK, Facet.RUN, Facet.USER_HASH);
  private static final int MOST_CHANGES = 10_000;
  private static final int MOST_CHARACTERS = 32_000_000;

  private final Directory directory;
  private final IndexWriter writer;
  private final SearcherManager searchers;

  /** Since the last commit. A null value is a deletion. */
  private final Map<String, @Nullable IndexEntry> changes = new HashMap<>();

  private final Map<Term, Set<String>> changedByTerm = new HashMap<>();
  private final Set<String> unindexed = new HashSet<>();

  /** A task counts at each of its changes, which only brings a commit forward. */
  private long changedCharacters;

  private EntryStore(Path folder) throws IOException {
    directory = FSDirectory.open(folder);
    var merges = new TieredMergePolicy().setForceMergeDeletesPctAllowed(0);
    writer =
        new IndexWriter(
            directory,
            new IndexWriterConfig(Documents.ANALYZER)
                // A search can then stop at the end of its page.
                .setIndexSort(TaskSearch.NEWEST_FIRST)
                .setMergePolicy(merges)
                .setMaxFullFlushMergeWaitMillis(0)
                .setCommitOnClose(false));
    try {
      searchers = new SearcherManager(writer, null);
    } catch (IOException e) {
      IOUtils.closeWhileHandlingException(writer, directory);
      throw e;
    }
  }

  /** Opens the last commit. Files that cannot be read are dropped, since they are only a copy. */
  public static EntryStore open(Path folder) throws IOException {
    try {
      return new EntryStore(folder);
    } catch (CorruptIndexException | IndexFormatTooOldException | IndexFormatTooNewException e) {
      IOUtils.rm(folder);
      return new EntryStore(Files.createDirectories(folder));
    }
  }

  public Optional<IndexEntry> get(String id) {
    return Optional.ofNullable(
        changes.containsKey(id) ? changes.get(id) : indexed(new Term(Documents.ID, id)).get(id));
  }

  /** The entries, by id, with this task id, run id or user's hash. */
  public Map<String, IndexEntry> find(Facet facet, String value) {
    Term term = facet.term(value);
    Map<String, IndexEntry> found = indexed(term);
    found.keySet().removeIf(changes::containsKey);
    for (String id : changedByTerm.getOrDefault(term, Set.of())) {
      IndexEntry entry = changes.get(id);
      IndexedTask task = entry == null ? null : entry.getTask();
      if (task != null && facet.termOf(task).equals(Optional.of(term))) {
        found.put(id, entry);
      }
    }
    return found;
  }

  /** A null entry deletes. */
  public void put(String id, @Nullable IndexEntry entry) {
    changes.put(id, entry);
    unindexed.add(id);
    IndexedTask task = entry == null ? null : entry.getTask();
    if (task != null) {
      changedCharacters += task.getGoal().length() + task.getSummary().length();
      for (Facet facet : LOOKED_UP) {
        facet
            .termOf(task)
            .ifPresent(term -> changedByTerm.computeIfAbsent(term, t -> new HashSet<>(2)).add(id));
      }
    }
  }

  public Map<String, @Nullable IndexEntry> changes() {
    return Collections.unmodifiableMap(changes);
  }

  /** Whether the changes need a commit now, to bound the heap and the size of a transaction. */
  public boolean isFull() {
    return changes.size() >= MOST_CHANGES || changedCharacters >= MOST_CHARACTERS;
  }

  /** Lets queries see every change so far. */
  public void refresh() throws IOException {
    for (String id : unindexed) {
      IndexEntry entry = changes.get(id);
      if (entry == null) {
        writer.deleteDocuments(new Term(Documents.ID, id));
      } else {
        writer.updateDocument(new Term(Documents.ID, id), Documents.of(id, entry));
      }
    }
    unindexed.clear();
    searchers.maybeRefreshBlocking();
  }

  /** Rewrites the files that still hold deleted entries. The next commit removes the old ones. */
  public void purge() throws IOException {
    refresh();
    writer.forceMergeDeletes();
  }

  /** Makes the entries last, together with {@code notes}. */
  public void commit(Map<String, String> notes) throws IOException {
    refresh();
    writer.setLiveCommitData(notes.entrySet());
    writer.commit();
    changes.clear();
    changedByTerm.clear();
    changedCharacters = 0;
  }

  /** The notes of the last commit. */
  public Map<String, String> notes() {
    Map<String, String> notes = new HashMap<>();
    writer.getLiveCommitData().forEach(note -> notes.put(note.getKey(), note.getValue()));
    return notes;
  }

  public void clear() throws IOException {
    writer.deleteAll();
    commit(Map.of());
  }

  public <T> T search(IOFunction<TaskSearch, T> query) {
    return read(searcher -> query.apply(new TaskSearch(searcher)));
  }

  /** Drops what has not been committed. */
  @Override
  public void close() throws IOException {
    IOUtils.close(searchers, writer, directory);
  }

  private Map<String, IndexEntry> indexed(Term term) {
    return read(
        searcher -> {
          Map<String, IndexEntry> found = new TreeMap<>();
          int most = searcher.getIndexReader().docFreq(term);
          if (most > 0) {
            for (ScoreDoc hit : searcher.search(new TermQuery(term), most).scoreDocs) {
              Document document = searcher.storedFields().document(hit.doc);
              found.put(document.get(Documents.ID), Documents.entryOf(document));
            }
          }
          return found;
        });
  }

  private <T> T read(IOFunction<IndexSearcher, T> query) {
    try {
      IndexSearcher searcher = searchers.acquire();
      try {
        return query.apply(searcher);
      } finally {
        searchers.release(searcher);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
