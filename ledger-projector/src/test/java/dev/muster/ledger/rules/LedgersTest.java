package dev.muster.ledger.rules;

import static dev.muster.ledger.rules.LedgerBench.json;
import static dev.muster.ledger.rules.LedgerBench.task;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.muster.schemas.ledger.Author;
import dev.muster.schemas.ledger.Claim;
import dev.muster.schemas.ledger.FenceAttempt;
import dev.muster.schemas.ledger.LedgerChange;
import dev.muster.schemas.ledger.LedgerReceipt;
import dev.muster.schemas.ledger.LedgerState;
import dev.muster.schemas.ledger.ResolveCell;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.RowPage;
import dev.muster.schemas.ledger.TableState;
import dev.muster.schemas.ledger.WriteRows;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class LedgersTest {
  private static final String HOSTS =
      "{'name':'hosts','key':['host'],'columns':[{'name':'host'},{'name':'free','type':'NUMBER','required':true},{'name':'verdict','writers':['judge']}]}";
  private static final Author PERSON = Author.newBuilder().setAgent("operator").build();

  private final LedgerBench ledger = new LedgerBench();

  @BeforeEach
  void register() {
    ledger.register(HOSTS);
    ledger.register("{'name':'notes','columns':[{'name':'text','type':'TEXT'}]}");
  }

  @Test
  void aKeyedTableUpsertsAndAnAppendTableKeepsEveryWrite() {
    ledger.write("a", "hosts", "[{'host':'x','free':1},{'host':'x','free':2}]");
    ledger.write("a", "hosts", "[{'host':'x','free':3}]");
    ledger.write("a", "notes", "[{'text':'same'},{'text':'same'}]");
    assertThat(ledger.values("hosts")).containsExactly("{'host':'x','free':3}");
    assertThat(ledger.values("notes")).hasSize(2);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "host | {'host':'y'} | unknown_table | did you mean 'hosts'",
        "hosts | {'host':'y','fre':1} | unknown_column | did you mean 'free'",
        "hosts | {'host':'y','free':'much'} | wrong_type | type number",
        "hosts | {'free':1} | missing_key | key column 'host'",
        "hosts | {'host':'y','verdict':'ok'} | not_a_writer | only judge may",
        "hosts | 7 | invalid | array of objects",
        "hosts | {'host': | invalid | not valid JSON"
      })
  void oneBadRowRefusesTheWholeWrite(String table, String row, String code, String message) {
    LedgerState before = ledger.reader.state().orElseThrow();
    LedgerReceipt receipt = ledger.write("a", table, "[{'host':'x','free':1}," + row + "]");
    assertThat(receipt.getRefusal()).isEqualTo(code);
    assertThat(receipt.getMessage()).contains(message);
    assertThat(ledger.rows("hosts")).isEmpty();
    assertThat(ledger.reader.state()).hasValue(before);
  }

  @Test
  void anOversizedRowIsRefused() {
    assertThat(
            ledger
                .write("a", "notes", "[{'text':'%s'}]".formatted("x".repeat(300_000)))
                .getRefusal())
        .isEqualTo("too_large");
  }

  @Test
  void aShapeNeverChanges() {
    assertThat(ledger.register(HOSTS).getRefusal()).isNull();
    assertThat(ledger.register("{'name':'hosts','columns':[{'name':'host'}]}").getRefusal())
        .isEqualTo("other_shape");
    assertThat(ledger.register("{'name':'t','key':['id'],'columns':[{'name':'x'}]}").getMessage())
        .contains("key column 'id'");
    assertThat(ledger.published).hasSize(2);
  }

  @Test
  void aRedeliveredWriteChangesNothing() {
    var write = new WriteRows("notes", json("[{'text':'once'}]"), List.of());
    ledger.apply("w", task("a"), write);
    ledger.apply("w", task("a"), write);
    assertThat(ledger.rows("notes")).hasSize(1);
  }

  @Test
  void aSupersededAttemptIsRefusedAndItsSuccessorIsNot() {
    var write = new WriteRows("notes", json("[{'text':'late'}]"), List.of());
    ledger.apply("f", task("a"), new FenceAttempt());
    ledger.apply("w", task("a"), write);
    assertThat(ledger.rows("notes")).isEmpty();
    assertThat(ledger.reader.receipt("w")).isEmpty();

    ledger.apply("w", Author.newBuilder(task("a")).setAttempt(2).build(), write);
    ledger.apply("reused-id", Author.newBuilder(task("a")).setAdmitted(99).build(), write);
    assertThat(ledger.rows("notes")).hasSize(2);
  }

  @Test
  void aChangeSaysWhatChangedByWhomAndWhy() {
    ledger.write("a", "hosts", "[{'host':'x','free':1}]");
    long sequence = ledger.write("a", "hosts", "[{'host':'x','free':2}]").getSequence();
    assertThat(ledger.reader.changes(sequence - 1, 10).orElseThrow().getChanges())
        .extracting(
            LedgerChange::getBefore,
            LedgerChange::getAfter,
            LedgerChange::getAuthor,
            LedgerChange::getEvidence)
        .containsExactly(
            tuple(
                json("{'host':'x','free':1}"),
                json("{'host':'x','free':2}"),
                task("a"),
                List.of("a#0")));
    assertThat(ledger.reader.history("hosts", 1, 0, 10).orElseThrow().getChanges()).hasSize(2);
  }

  @Test
  void disagreementStaysVisibleUntilAPersonSettlesIt() {
    ledger.write("a", "hosts", "[{'host':'x','free':1}]");
    assertThat(ledger.write("b", "hosts", "[{'host':'x','free':1.0}]").getConflicts()).isEmpty();
    assertThat(ledger.write("c", "hosts", "[{'host':'x','free':2}]").getConflicts()).hasSize(1);

    Row row = ledger.rows("hosts").getFirst();
    assertThat(row.getComplete()).isFalse();
    assertThat(row.getValues()).doesNotContain("free");
    assertThat(row.getCells().getFirst().getClaims())
        .map(Claim::getValue)
        .containsExactly("1", "1.0", "2");

    assertThat(
            ledger
                .send(PERSON, new ResolveCell("hosts", 1L, "free", "2", row.getSequence() - 1))
                .getRefusal())
        .isEqualTo("changed");
    assertThat(
            ledger
                .send(PERSON, new ResolveCell("hosts", 1L, "free", "2", row.getSequence()))
                .getRefusal())
        .isNull();
    assertThat(ledger.rows("hosts")).allMatch(Row::getComplete);
    assertThat(ledger.values("hosts")).containsExactly("{'host':'x','free':2}");
  }

  @Test
  void rowsAreFoundByKeyValueAndIncompleteness() {
    ledger.write(
        "a", "hosts", "[{'host':7,'free':1},{'host':'y','free':1},{'host':'z','free':null}]");
    assertThat(numbers(Map.of("host", "7"), false)).containsExactly(1L);
    assertThat(numbers(Map.of("free", "1"), false)).containsExactly(1L, 2L);
    assertThat(numbers(Map.of(), true)).containsExactly(3L);
    assertThatThrownBy(() -> numbers(Map.of("fre", "1"), false))
        .hasMessageContaining("did you mean 'free'");
  }

  @ParameterizedTest(name = "seed {0}")
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void sequencesCountsAndIndexesAgreeAfterAnyWrites(long seed) {
    var random = new Random(seed);
    List<String> values = List.of("1", "2", "null", "'wrong'");
    for (int i = 0; i < 200; i++) {
      String rows =
          Stream.generate(
                  () ->
                      "{'host':%d,'free':%s}"
                          .formatted(random.nextInt(20), values.get(random.nextInt(4))))
              .limit(1L + random.nextInt(3))
              .collect(Collectors.joining(",", "[", "]"));
      ledger.write("t" + random.nextInt(3), "hosts", rows);
    }
    assertThat(ledger.published)
        .map(LedgerChange::getSequence)
        .isEqualTo(LongStream.rangeClosed(1, ledger.published.size()).boxed().toList());
    assertThat(ledger.reader.changes(0, 1_000).orElseThrow().getChanges())
        .isEqualTo(ledger.published);

    List<Row> rows = ledger.rows("hosts");
    List<Long> incomplete =
        rows.stream().filter(row -> !row.getComplete()).map(Row::getNumber).toList();
    List<Row> conflicted = rows.stream().filter(row -> !row.getConflicts().isEmpty()).toList();
    assertThat(numbers(Map.of(), true)).isEqualTo(incomplete);
    assertThat(ledger.page(new RowFilter("hosts", Map.of(), false, true), 0, 100).getRows())
        .isEqualTo(conflicted);
    assertThat(ledger.reader.state().orElseThrow().getTables().getFirst())
        .extracting(TableState::getRows, TableState::getIncomplete, TableState::getConflicted)
        .containsExactly((long) rows.size(), (long) incomplete.size(), (long) conflicted.size());
  }

  /** Reads one row a page, to follow every cursor. */
  private List<Long> numbers(Map<String, String> where, boolean incomplete) {
    var numbers = new ArrayList<Long>();
    for (String after = "0"; after != null; ) {
      RowPage page =
          ledger.page(new RowFilter("hosts", where, incomplete, false), Long.parseLong(after), 1);
      page.getRows().forEach(row -> numbers.add(row.getNumber()));
      after = page.getNext();
    }
    return numbers;
  }
}
