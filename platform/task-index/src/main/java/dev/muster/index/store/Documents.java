package dev.muster.index.store;

import static java.util.Objects.requireNonNullElse;
import static org.apache.lucene.analysis.miscellaneous.WordDelimiterGraphFilter.GENERATE_NUMBER_PARTS;
import static org.apache.lucene.analysis.miscellaneous.WordDelimiterGraphFilter.GENERATE_WORD_PARTS;

import dev.muster.schemas.index.Charge;
import dev.muster.schemas.index.CostAccount;
import dev.muster.schemas.index.IndexEntry;
import dev.muster.schemas.index.IndexedTask;
import dev.muster.schemas.wire.StoredSerde;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.lucene.analysis.Analyzer;
import org.apache.lucene.analysis.LowerCaseFilter;
import org.apache.lucene.analysis.TokenStream;
import org.apache.lucene.analysis.miscellaneous.ASCIIFoldingFilter;
import org.apache.lucene.analysis.miscellaneous.WordDelimiterGraphFilter;
import org.apache.lucene.analysis.standard.StandardTokenizer;
import org.apache.lucene.analysis.tokenattributes.CharTermAttribute;
import org.apache.lucene.document.BinaryDocValuesField;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.FieldType;
import org.apache.lucene.document.LongField;
import org.apache.lucene.document.LongPoint;
import org.apache.lucene.document.SortedDocValuesField;
import org.apache.lucene.document.StoredField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.IndexOptions;
import org.apache.lucene.index.Term;
import org.apache.lucene.util.BytesRef;

/** An entry as a Lucene document. */
final class Documents {
  static final String ID = "id";
  static final String PLACE = "place";
  static final String TIME = "time";
  static final String TEXT = "text";
  static final String CAUSE = "cause";
  static final String ACCOUNT = "account";
  static final String LAST_CHARGE = "last_charge";
  private static final String ENTRY = "entry";

  static final Analyzer ANALYZER =
      new Analyzer() {
        @Override
        protected TokenStreamComponents createComponents(String field) {
          var words = new StandardTokenizer();
          // The tokenizer leaves java.io.IOException, orders.csv and user_id whole.
          var parts =
              new WordDelimiterGraphFilter(
                  words, GENERATE_WORD_PARTS | GENERATE_NUMBER_PARTS, null);
          return new TokenStreamComponents(
              words, new ASCIIFoldingFilter(new LowerCaseFilter(parts)));
        }
      };

  /** Results are never ranked, so it is enough to know which words occur. */
  private static final FieldType WORDS = new FieldType(TextField.TYPE_NOT_STORED);

  static {
    WORDS.setIndexOptions(IndexOptions.DOCS);
    WORDS.setOmitNorms(true);
    WORDS.freeze();
  }

  private Documents() {}

  static Document of(String id, IndexEntry entry) {
    var document = new Document();
    document.add(new StringField(ID, id, Field.Store.YES));
    document.add(new StoredField(ENTRY, StoredSerde.of(IndexEntry.class).encode(entry)));
    CostAccount account = entry.getAccount();
    // A journal can be read a moment before the decision that says whose it is.
    boolean nameless = entry.getTask() == null && entry.getJournalled() != null;
    if (!account.getCharges().isEmpty() && !nameless) {
      byte[] bytes = StoredSerde.of(CostAccount.class).encode(account);
      long last = account.getCharges().stream().mapToLong(Charge::getAtMs).max().orElseThrow();
      document.add(new BinaryDocValuesField(ACCOUNT, new BytesRef(bytes)));
      document.add(new LongPoint(LAST_CHARGE, last));
    }
    if (entry.getTask() != null) {
      document.add(new LongField(PLACE, entry.getPlace(), Field.Store.NO));
      describe(entry.getTask(), document);
    }
    return document;
  }

  private static void describe(IndexedTask task, Document document) {
    List<Term> terms = new ArrayList<>();
    for (Facet facet : Facet.values()) {
      facet.termOf(task).ifPresent(terms::add);
    }
    task.getLabels().forEach((name, value) -> terms.add(Facet.label(name, value)));
    terms.forEach(
        term -> document.add(new StringField(term.field(), term.bytes(), Field.Store.NO)));
    long time = requireNonNullElse(task.getEndedAt(), task.getAcceptedAt()).toEpochMilli();
    document.add(new LongField(TIME, time, Field.Store.NO));
    String problem = requireNonNullElse(task.getProblem(), "");
    document.add(
        new Field(TEXT, String.join("\n", task.getGoal(), task.getSummary(), problem), WORDS));
    if (task.getCause() != null) {
      document.add(new SortedDocValuesField(CAUSE, new BytesRef(task.getCause())));
    }
  }

  static IndexEntry entryOf(Document document) {
    return StoredSerde.of(IndexEntry.class).decode(copy(document.getBinaryValue(ENTRY)));
  }

  static CostAccount accountOf(BytesRef value) {
    return StoredSerde.of(CostAccount.class).decode(copy(value));
  }

  static List<String> words(String text) {
    List<String> words = new ArrayList<>();
    try (TokenStream tokens = ANALYZER.tokenStream(TEXT, text)) {
      CharTermAttribute word = tokens.addAttribute(CharTermAttribute.class);
      tokens.reset();
      while (tokens.incrementToken()) {
        words.add(word.toString());
      }
      tokens.end();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return words;
  }

  private static byte[] copy(BytesRef value) {
    return Arrays.copyOfRange(value.bytes, value.offset, value.offset + value.length);
  }
}
