package dev.muster.ledger.rules;

import static dev.muster.ledger.rules.LedgerBench.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.kit.streams.InMemoryHost;
import dev.muster.ledger.topology.LedgerProjection;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.erasure.ErasedTask;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.ErasureEntry;
import dev.muster.schemas.erasure.PartErased;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.ledger.Author;
import dev.muster.schemas.ledger.ChangeKind;
import dev.muster.schemas.ledger.FenceAttempt;
import dev.muster.schemas.ledger.LedgerChange;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.ledger.LoadRows;
import dev.muster.schemas.ledger.NoteOwner;
import dev.muster.schemas.ledger.RegisterTables;
import dev.muster.schemas.ledger.ResolveCell;
import dev.muster.schemas.ledger.Row;
import dev.muster.schemas.ledger.SettleRow;
import dev.muster.schemas.ledger.TableSpec;
import dev.muster.schemas.ledger.TableState;
import dev.muster.schemas.ledger.WriteRows;
import dev.muster.schemas.topics.Topic;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A task's id begins with its user's name, and whatever Ann's tasks write holds "secret". */
class LedgerErasureTest {
  private static final Author PERSON = Author.newBuilder().setAgent("pat").build();

  private final LedgerBench ledger = new LedgerBench();
  private final InMemoryHost<LedgerCommand> host =
      new InMemoryHost<>(LedgerProjection.create(), ledger.store);
  private int ids;

  @Test
  void aRowThatOnlyTheUserWroteGoesWithItsKeyAndItsNumberIsNotUsedAgain() {
    register("bob-1");
    write("bob-1", "[{'k':'a','v':1}]");
    write("ann-1", "[{'k':'secret','v':'secret'}]");
    write("bob-1", "[{'k':'b','v':2}]");

    erase("ann", 100);
    write("bob-1", "[{'k':'c','v':3}]");

    assertThat(ledger.store.contents()).doesNotContain("secret", "ann-1");
    assertThat(ledger.values("t"))
        .containsExactly("{'k':'a','v':1}", "{'k':'b','v':2}", "{'k':'c','v':3}");
    assertThat(ledger.rows("t")).map(Row::getNumber).containsExactly(1L, 3L, 4L);
    assertThat(changes()).map(LedgerChange::getSequence).containsExactly(1L, 2L, 3L, 4L, 5L, 6L);
    assertThat(host.sent(Topic.ERASURES))
        .containsExactly(new ErasureEntry(new PartErased(100L, "ledger", 0, 1L)));
  }

  @Test
  void aSharedRowKeepsTheOthersCellsAndHistoryAndLosesItsConflict() {
    register("bob-1");
    write("bob-1", "[{'k':'a','v':1,'x':'same'}]");
    write("ann-1", "[{'k':'a','v':'secret','w':'secret','x':'same'}]");
    write("bob-2", "[{'k':'a','y':2}]");

    erase("ann", 100);

    assertThat(ledger.store.contents()).doesNotContain("secret", "ann-1");
    assertThat(ledger.values("t")).containsExactly("{'k':'a','v':1,'x':'same','y':2}");
    assertThat(table().getConflicted()).isZero();
    assertThat(changes().get(3).getAfter()).isEqualTo(json("{'k':'a','x':'same','y':2}"));
    assertThat(host.sent(Topic.LEDGER_CHANGES).getLast())
        .extracting(LedgerChange::getKind, LedgerChange::getBefore, LedgerChange::getAfter)
        .containsExactly(ChangeKind.ERASED, "{}", json("{'k':'a','v':1,'x':'same','y':2}"));
  }

  @Test
  void aPersonsChoiceOfTheUsersValueGoesAndAnyOtherStays() {
    register("bob-1");
    write("ann-1", "[{'k':'a','v':'secret','w':'secret'}]");
    write("bob-1", "[{'k':'a','v':1,'w':2}]");
    resolve("v", "'secret'");
    resolve("w", "2");

    erase("ann", 100);

    assertThat(ledger.store.contents()).doesNotContain("secret");
    assertThat(ledger.values("t")).containsExactly("{'k':'a','w':2}");
  }

  @Test
  void aLedgerOfTheUserAloneGoesWithItsBatchItsReceiptsAndItsFences() {
    register("ann-1");
    send("ann-1", new LoadRows("t", 1L, json("[{'k':'secret'},{'k':'secret2'}]"), false, false));
    settle("ann-1", 1, "{'v':'secret'}", null);
    write("ann-1", "[{'v':'secret, and refused for its lack of a key'}]");
    send("ann-1", new FenceAttempt());

    mark("ann-1");
    erase("ann", 100);

    assertThat(ledger.reader.state()).isEmpty();
    assertThat(ledger.store.size()).as("the marks of the user and the task").isEqualTo(2);
  }

  @Test
  void anEarlierBatchOfAnotherUserKeepsItsInputAndValues() {
    register("bob-1");
    String rows = json("[{'k':'a','size':1},{'k':'b','size':2}]");
    send("bob-1", new LoadRows("t", 1L, rows, false, false));
    settle("bob-1", 1, "{'v':5}", null);
    send("ann-1", new LoadRows("t", 1L, rows.replace("2}", "\"secret\"}"), false, false));
    settle("ann-1", 1, "{'v':5,'w':'secret'}", null);
    settle("ann-1", 2, "{}", "secret error");

    erase("ann", 100);

    assertThat(ledger.store.contents()).doesNotContain("secret");
    assertThat(ledger.values("t")).containsExactly("{'k':'a','size':1,'v':5}", "{'k':'b'}");
    assertThat(ledger.reader.unfinished("bob-1", 7, 0, 10)).isPresent();
    assertThat(ledger.reader.unfinished("ann-1", 7, 0, 10)).isEmpty();
  }

  @Test
  void aRowWithoutAUserThatReusesAnErasedTasksIdSurvivesLaterErasures() {
    mark("again.1");
    erase("ann", 100);
    send(LedgerBench.task("again"), null, tables());
    send(LedgerBench.task("again"), null, new LoadRows("t", 1L, json("[{'k':'a'}]"), false, false));
    settle("again", 1, "{'v':5}", null);

    erase("bob", 200);

    assertThat(ledger.values("t")).containsExactly("{'k':'a','v':5}");
  }

  @Test
  void aLedgerStaysForATaskThatHasOnlyRegisteredItsTable() {
    register("ann-1");
    send(LedgerBench.task("nobodys"), null, tables());

    erase("ann", 100);

    assertThat(ledger.store.contents()).doesNotContain("ann-1");
    assertThat(table().getSpec().getName()).isEqualTo("t");
  }

  @Test
  void writesOfAnEarlierReleaseAreKnownByTheirTaskAndNotByAnotherUseOfItsId() {
    register("bob-1");
    send(LedgerBench.task("old"), null, rows("[{'k':'secret'}]"));
    send(new Author("old", 8L, 1, "scout", "old#1"), null, rows("[{'k':'a'}]"));

    mark("old");
    erase("ann", 100);
    send(LedgerBench.task("old"), null, rows("[{'k':'secret, late'}]"));

    assertThat(ledger.store.contents()).doesNotContain("secret");
    assertThat(ledger.values("t")).containsExactly("{'k':'a'}");
  }

  @Test
  void writesOfAnEarlierReleaseAreKnownOnceTheirOwnerIsNoted() {
    register("bob-1");
    send(LedgerBench.task("old"), null, rows("[{'k':'secret'}]"));
    send(LedgerBench.task("old"), "ann", new NoteOwner());

    erase("ann", 100);

    assertThat(ledger.store.contents()).doesNotContain("secret", "old");
  }

  @Test
  void aLateWriteIsRefusedAndANewTaskOfTheUserIsNotEvenWhileTheErasureGoesOn() {
    register("bob-1");
    host.apply(erasure("ann", 100));
    write("ann-1", "[{'k':'secret'}]");
    send(new Author("ann-1", 101L, 1, "scout", "ann-1#1"), "ann", rows("[{'k':'new'}]"));
    host.drain();
    host.apply(erasure("ann", 100));

    assertThat(ledger.store.contents()).doesNotContain("secret");
    assertThat(ledger.values("t")).containsExactly("{'k':'new'}");
  }

  @Test
  void aLongHistoryIsErasedInSlicesWhileOthersWrite() {
    register("bob-1");
    for (int i = 0; i < 3_000; i++) {
      write(
          i % 2 == 0 ? "ann-1" : "bob-1",
          i % 2 == 0 ? "[{'k':'a','v':'secret" + i + "'}]" : "[{'k':'a','w':" + i + "}]");
    }

    host.apply(erasure("ann", 100));
    assertThat(ledger.store.contents()).contains("secret2998").doesNotContain("secret0");
    write("bob-1", "[{'k':'a','w':'last'}]");
    host.drain();

    assertThat(ledger.store.contents()).doesNotContain("secret");
    assertThat(ledger.values("t")).containsExactly("{'k':'a','w':'last'}");
  }

  @Test
  void theArtifactsThatErasedCellsNamedAreAnnounced() {
    register("ann-1");
    write("ann-1", "[{'k':'a','v':'sha256:" + "a".repeat(64) + "'}]");

    erase("ann", 100);

    assertThat(host.sent(Topic.ERASURES))
        .contains(new ErasureEntry(new Erased(100L, List.of(), List.of("a".repeat(64)))));
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8})
  void whatIsLeftIsWhatTheOthersWouldHaveMadeAlone(long seed) {
    var random = new Random(seed);
    var alone = new LedgerBench();
    register("bob-1");
    alone.send(LedgerBench.task("bob-1"), tables());
    for (int i = 0; i < 120; i++) {
      String task = List.of("ann", "cy", "bob").get(random.nextInt(3)) + "-" + random.nextInt(2);
      String value = task.startsWith("bob") ? "" + random.nextInt(3) : "'secret" + i + "'";
      String row =
          "[{'k':'r%d','c%d':%s}]"
              .formatted(random.nextInt(12), random.nextInt(3), i % 7 == 0 ? "null" : value);
      write(task, row);
      if (task.startsWith("bob")) {
        alone.write(task, "t", row);
      }
    }

    erase("ann", 100);
    erase("cy", 200);

    assertThat(ledger.store.contents()).doesNotContain("secret", "ann-", "cy-");
    assertThat(ledger.rows("t").stream().map(row -> PlainJson.parse(row.getValues())))
        .containsExactlyInAnyOrderElementsOf(
            alone.rows("t").stream().map(row -> PlainJson.parse(row.getValues())).toList());
    TableState expected = alone.reader.state().orElseThrow().getTables().getFirst();
    assertThat(table())
        .extracting(TableState::getRows, TableState::getIncomplete, TableState::getConflicted)
        .containsExactly(expected.getRows(), expected.getIncomplete(), expected.getConflicted());
    assertThat(changes())
        .map(LedgerChange::getSequence)
        .isEqualTo(LongStream.rangeClosed(1, changes().size()).boxed().toList());
  }

  private void erase(String user, long offset) {
    host.apply(erasure(user, offset));
    host.drain();
  }

  private static LedgerCommand erasure(String user, long offset) {
    var erasure = Erasure.newBuilder().setId(offset).setOffset(offset);
    return new LedgerCommand(
        "", "", PERSON, erasure.setUserHash(Hashes.sha256(user)).build(), null);
  }

  private void mark(String task) {
    var found = new ErasedTask(Hashes.sha256(task), 7L, "");
    send(PERSON, null, new Erased(100L, List.of(found), List.of()));
  }

  private void register(String task) {
    send(task, tables());
  }

  private void write(String task, String rows) {
    send(task, rows(rows));
  }

  private void resolve(String column, String value) {
    long seen = ledger.rows("t").getFirst().getSequence();
    send(PERSON, null, new ResolveCell("t", 1L, column, json(value), seen));
  }

  private void settle(String batch, long index, String output, @Nullable String error) {
    var row = SettleRow.newBuilder().setBatchId(batch).setBatchAdmitted(7).setIndex(index);
    send(
        new Author(batch + "." + index, 0L, 1, "scout", ""),
        null,
        row.setGeneration(1).setOutput(json(output)).setError(error).build());
  }

  private void send(String task, Object action) {
    send(LedgerBench.task(task), task.substring(0, task.indexOf('-')), action);
  }

  private void send(Author author, @Nullable String user, Object action) {
    String hash = user == null ? null : Hashes.sha256(user);
    host.apply(new LedgerCommand("c" + ++ids, "l", author, action, hash));
  }

  private static WriteRows rows(String rows) {
    return new WriteRows("t", json(rows), List.of());
  }

  private static RegisterTables tables() {
    String spec = "{'name':'t','key':['k'],'columns':[{'name':'k'}],'other_columns':true}";
    return new RegisterTables(List.of(PlainJson.fromText(json(spec), TableSpec.class)));
  }

  private TableState table() {
    return ledger.reader.state().orElseThrow().getTables().getFirst();
  }

  private List<LedgerChange> changes() {
    return ledger.reader.changes(0, 1_000).orElseThrow().getChanges();
  }
}
