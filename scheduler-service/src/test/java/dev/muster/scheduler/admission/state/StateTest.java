package dev.muster.scheduler.admission.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.kit.store.MemoryStore;
import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Call;
import dev.muster.schemas.admission.CallState;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class StateTest {
  private final MemoryStore store = new MemoryStore();
  private State state = State.owning(store);

  @Test
  void aTableWhoseKeysAreKeptIsScannedAsTheStoreHoldsItAlsoAfterARestart() {
    change(draft -> List.of("b", "a", "c").forEach(call -> put(draft, "task", call)));
    change(draft -> put(draft, "task-2", "other"));
    change(draft -> draft.delete(Tables.CALLS.key("task").and("b")));
    assertThat(callsOf("task", 9)).containsExactly("a", "c");
    assertThat(callsOf("task", 1)).containsExactly("a");

    state = State.owning(store);

    assertThat(callsOf("task", 9)).containsExactly("a", "c");
  }

  @Test
  void aDiscardedDraftNeitherAddsNorDropsKeys() {
    change(draft -> put(draft, "task", "kept"));
    Draft failed = state.draft();
    failed.delete(Tables.CALLS.key("task").and("kept"));
    put(failed, "task", "never");

    failed.discard();

    assertThat(callsOf("task", 9)).containsExactly("kept");
  }

  private void change(Consumer<Draft> change) {
    Draft draft = state.draft();
    change.accept(draft);
    draft.seal(store);
    draft.apply();
  }

  private static void put(Draft draft, String task, String key) {
    AskPermit ask =
        AskPermit.newBuilder()
            .setWorkerId("w")
            .setRef(new AttemptRef(task, 1L, 1))
            .setCallKey(key)
            .setTool("pay")
            .build();
    draft.put(
        Tables.CALLS.key(task).and(key),
        Call.newBuilder().setAsk(ask).setState(CallState.READY).build());
  }

  private List<String> callsOf(String task, int limit) {
    return state.draft().values(Tables.CALLS.key(task), limit).stream()
        .map(call -> call.getAsk().getCallKey())
        .toList();
  }
}
