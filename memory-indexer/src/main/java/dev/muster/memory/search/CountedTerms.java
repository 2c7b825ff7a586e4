package dev.muster.memory.search;

import java.io.IOException;
import java.util.Iterator;
import java.util.Map;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.analysis.tokenattributes.TermFrequencyAttribute;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.FieldType;
import org.apache.lucene.index.IndexOptions;

/** Hands Lucene terms whose frequencies are already worked out. It can be read once. */
final class CountedTerms extends TokenStream {
  private static final FieldType TYPE = new FieldType();

  static {
    TYPE.setIndexOptions(IndexOptions.DOCS_AND_FREQS);
    TYPE.freeze();
  }

  private final CharTermAttribute term = addAttribute(CharTermAttribute.class);
  private final TermFrequencyAttribute frequency = addAttribute(TermFrequencyAttribute.class);
  private final Iterator<Map.Entry<String, Integer>> counts;

  private CountedTerms(Map<String, Integer> counts) {
    this.counts = counts.entrySet().iterator();
  }

  static Field field(String name, Map<String, Integer> counts) {
    return new Field(name, new CountedTerms(counts), TYPE);
  }

  @Override
  public boolean incrementToken() throws IOException {
    if (!counts.hasNext()) {
      return false;
    }
    Map.Entry<String, Integer> next = counts.next();
    clearAttributes();
    term.append(next.getKey());
    frequency.setTermFrequency(next.getValue());
    return true;
  }
}
