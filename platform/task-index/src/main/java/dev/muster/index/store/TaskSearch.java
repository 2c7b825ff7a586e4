package dev.muster.index.store;

import static java.util.Objects.requireNonNull;

import dev.muster.schemas.common.Texts;
import dev.muster.schemas.index.CostGroup;
import dev.muster.schemas.index.FailureGroup;
import dev.muster.schemas.index.FailureGroups;
import dev.muster.schemas.index.IndexEntry;
import dev.muster.schemas.index.IndexedTask;
import dev.muster.schemas.index.TaskMatches;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.lucene.document.LongField;
import org.apache.lucene.document.LongPoint;
import org.apache.lucene.index.BinaryDocValues;
import org.apache.lucene.index.DocValues;
import org.apache.lucene.index.LeafReaderContext;
import org.apache.lucene.index.SortedDocValues;
import org.apache.lucene.index.StoredFields;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.DocIdSetIterator;
import org.apache.lucene.search.FieldExistsQuery;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.ScoreDoc;
import org.apache.lucene.search.ScoreMode;
import org.apache.lucene.search.Scorer;
import org.apache.lucene.search.Sort;
import org.apache.lucene.search.SortedNumericSelector;
import org.apache.lucene.search.TermQuery;
import org.apache.lucene.util.Bits;
import org.apache.lucene.util.IORunnable;
import org.jspecify.annotations.Nullable;

/** The queries, on the index as it was at one moment. */
public final class TaskSearch {
  /** A task keeps its place for life, so no change to it moves it from one page to another. */
  static final Sort NEWEST_FIRST =
      new Sort(LongField.newSortField(Documents.PLACE, true, SortedNumericSelector.Type.MIN));

  private static final int SHOWN_CHARACTERS = 500;

  private final IndexSearcher searcher;

  TaskSearch(IndexSearcher searcher) {
    this.searcher = searcher;
  }

  /** One page of the matches, after the page whose {@code next} is given. */
  public TaskMatches tasks(TaskFilter filter, @Nullable Long after, int limit) throws IOException {
    Query all = filter.query();
    Query rest =
        after == null ? all : both(all, LongField.newRangeQuery(Documents.PLACE, 0, after - 1));
    List<IndexEntry> found = newest(rest, limit + 1);
    return new TaskMatches(
        found.stream().limit(limit).map(entry -> brief(requireNonNull(entry.getTask()))).toList(),
        (long) searcher.count(all),
        found.size() > limit ? Long.toString(found.get(limit - 1).getPlace()) : null);
  }

  /** The matches that failed or are partial, in at most {@code limit} groups. */
  public FailureGroups failures(TaskFilter filter, int limit) throws IOException {
    Query failed = both(filter.query(), new FieldExistsQuery(Documents.CAUSE));
    Map<String, Long> sizes = new HashMap<>();
    for (LeafReaderContext leaf : searcher.getLeafContexts()) {
      SortedDocValues causes = DocValues.getSorted(leaf.reader(), Documents.CAUSE);
      long[] counts = new long[causes.getValueCount()];
      visit(failed, leaf, causes, () -> counts[causes.ordValue()]++);
      for (int cause = 0; cause < counts.length; cause++) {
        if (counts[cause] > 0) {
          sizes.merge(causes.lookupOrd(cause).utf8ToString(), counts[cause], Long::sum);
        }
      }
    }
    var largestFirst =
        Map.Entry.<String, Long>comparingByValue()
            .reversed()
            .thenComparing(Map.Entry.comparingByKey());
    List<FailureGroup> groups = new ArrayList<>();
    for (var group : sizes.entrySet().stream().sorted(largestFirst).limit(limit).toList()) {
      Query members = both(failed, new TermQuery(Facet.CAUSE.term(group.getKey())));
      IndexedTask example = requireNonNull(newest(members, 1).getFirst().getTask());
      groups.add(
          new FailureGroup(
              group.getKey(), group.getValue(), Causes.pattern(example), brief(example)));
    }
    long tasks = sizes.values().stream().mapToLong(Long::longValue).sum();
    return new FailureGroups(groups, (long) sizes.size(), tasks);
  }

  public List<CostGroup> costs(CostTotals totals) throws IOException {
    Query charged =
        LongPoint.newRangeQuery(Documents.LAST_CHARGE, totals.span().sinceMs(), Long.MAX_VALUE);
    for (LeafReaderContext leaf : searcher.getLeafContexts()) {
      BinaryDocValues accounts = DocValues.getBinary(leaf.reader(), Documents.ACCOUNT);
      visit(charged, leaf, accounts, () -> totals.add(Documents.accountOf(accounts.binaryValue())));
    }
    return totals.groups();
  }

  /** Moves {@code values}, which every match has, to each match in turn. */
  private void visit(
      Query query, LeafReaderContext leaf, DocIdSetIterator values, IORunnable visitor)
      throws IOException {
    Scorer matches =
        searcher
            .createWeight(searcher.rewrite(query), ScoreMode.COMPLETE_NO_SCORES, 1)
            .scorer(leaf);
    if (matches == null) {
      return;
    }
    Bits live = leaf.reader().getLiveDocs();
    DocIdSetIterator docs = matches.iterator();
    for (int doc = docs.nextDoc(); doc != DocIdSetIterator.NO_MORE_DOCS; doc = docs.nextDoc()) {
      if (live == null || live.get(doc)) {
        values.advance(doc);
        visitor.run();
      }
    }
  }

  private List<IndexEntry> newest(Query query, int limit) throws IOException {
    StoredFields stored = searcher.storedFields();
    List<IndexEntry> entries = new ArrayList<>();
    for (ScoreDoc hit : searcher.search(query, limit, NEWEST_FIRST).scoreDocs) {
      entries.add(Documents.entryOf(stored.document(hit.doc)));
    }
    return entries;
  }

  private static Query both(Query one, Query other) {
    return new BooleanQuery.Builder().add(one, Occur.FILTER).add(other, Occur.FILTER).build();
  }

  private static IndexedTask brief(IndexedTask task) {
    task.setGoal(Texts.brief(task.getGoal(), SHOWN_CHARACTERS));
    task.setSummary(Texts.brief(task.getSummary(), SHOWN_CHARACTERS));
    return task;
  }
}
