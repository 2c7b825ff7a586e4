package dev.muster.ledger.rules;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.kit.store.Key;
import dev.muster.schemas.ledger.DropLedger;
import dev.muster.schemas.ledger.LedgerState;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LedgerRemovalsTest {
  private static final String NOTES = "{'name':'notes','columns':[{'name':'text'}]}";

  private final LedgerBench ledger = new LedgerBench();

  @BeforeEach
  void fillSeveralSlices() {
    ledger.register(NOTES);
    for (int write = 0; write < 40; write++) {
      ledger.write("a", "notes", "[" + "{'text':'old'},".repeat(99) + "{'text':'old'}]");
    }
  }

  @Test
  void droppedLedgerIsGoneAtOnceAndLeavesTheStoreAlsoAfterARestart() {
    Key neighbour = new LedgerKeys("l2").changes().number(1);
    ledger.store.putNumber(neighbour, 1);
    drop();
    assertThat(ledger.reader.state()).isEmpty();

    var restarted = new LedgerRemovals(ledger.store);
    assertThat(restarted.anyLeft()).isTrue();
    while (restarted.anyLeft()) {
      restarted.advance();
    }
    List<Key> left = new ArrayList<>();
    ledger.store.scan(Key.of('0'), Key.of(':'), (key, value) -> left.add(key));
    ledger.store.scan(Key.of('A'), Key.of('{'), (key, value) -> left.add(key));
    assertThat(left).containsExactly(neighbour);
  }

  @Test
  void nameThatIsUsedAgainMeanwhileStartsEmpty() {
    drop();
    ledger.register(NOTES);
    ledger.write("b", "notes", "[{'text':'new'}]");
    new LedgerRemovals(ledger.store).advance();
    assertThat(ledger.values("notes")).containsExactly("{'text':'new'}");
  }

  @Test
  void ledgerOfAnEarlierReleaseStays() {
    LedgerState state = ledger.reader.state().orElseThrow();
    state.setExpires(false);
    ledger.store.put(new LedgerKeys("l").state(), state);
    ledger.write("b", "notes", "[{'text':'new'}]");
    drop();
    assertThat(ledger.reader.state().orElseThrow().getTables()).hasSize(1);
  }

  private void drop() {
    ledger.apply("drop", LedgerBench.task(""), new DropLedger());
  }
}
