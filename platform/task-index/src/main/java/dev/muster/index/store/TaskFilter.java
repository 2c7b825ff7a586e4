package dev.muster.index.store;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.lucene.document.LongField;
import org.apache.lucene.index.Term;
import org.apache.lucene.search.BooleanClause.Occur;
import org.apache.lucene.search.BooleanQuery;
import org.apache.lucene.search.FieldExistsQuery;
import org.apache.lucene.search.Query;
import org.apache.lucene.search.TermQuery;

/** Conditions that a task must all meet. No value is ever parsed as a query. */
public final class TaskFilter {
  private static final int MOST_TERMS = 200;

  private final List<Query> conditions = new ArrayList<>();
  private int terms;

  /** The task has one of these values. */
  public TaskFilter anyOf(Facet facet, Collection<String> values) {
    var any = new BooleanQuery.Builder();
    values.forEach(value -> any.add(has(facet.term(value)), Occur.SHOULD));
    conditions.add(any.build());
    return this;
  }

  public TaskFilter label(String name, String value) {
    conditions.add(has(Facet.label(name, value)));
    return this;
  }

  /** Each word occurs in the task's goal, summary or problem. */
  public TaskFilter text(String text) {
    List<String> words = Documents.words(text);
    if (words.isEmpty()) {
      throw new InvalidInputException("text: " + Spelling.quote(text) + " has no word to look for");
    }
    words.forEach(word -> conditions.add(has(new Term(Documents.TEXT, word))));
    return this;
  }

  /** The task ended in this span, or was accepted in it and has not ended. */
  public TaskFilter during(TimeSpan span) {
    conditions.add(LongField.newRangeQuery(Documents.TIME, span.sinceMs(), span.untilMs() - 1));
    return this;
  }

  Query query() {
    var all = new BooleanQuery.Builder().add(new FieldExistsQuery(Documents.PLACE), Occur.FILTER);
    conditions.forEach(condition -> all.add(condition, Occur.FILTER));
    return all.build();
  }

  private Query has(Term term) {
    if (++terms > MOST_TERMS) {
      throw new InvalidInputException("a search takes at most " + MOST_TERMS + " values and words");
    }
    return new TermQuery(term);
  }
}
