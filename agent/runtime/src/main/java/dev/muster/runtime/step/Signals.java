package dev.muster.runtime.step;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.journal.Signalled;
import java.util.ArrayList;

/**
 * What an agent is shown between steps. It changes only at a boundary, and the change is
 * journalled, so that a later attempt takes the same path up to the last recorded step.
 */
final class Signals {
  private final Scope scope;

  private boolean wrapUp;
  private boolean resumed;

  Signals(Scope scope) {
    this.scope = scope;
  }

  /** Shows what earlier attempts were shown before that step. */
  void recall(int before) {
    resumed = false;
    Signalled recorded = scope.history().signalsBefore(before);
    if (recorded != null) {
      show(recorded);
    }
  }

  /** Shows what is new. That is safe only where no later step is recorded. */
  void refresh(int before, boolean justResumed) {
    long received = scope.inbox().received();
    var fresh = new ArrayList<String>();
    while (received + fresh.size() < scope.control().arrivals().getMessages()) {
      long after = received + fresh.size();
      scope
          .control()
          .offTheClock(() -> scope.backend().messages(after))
          .forEach(m -> fresh.add(m.getText()));
    }
    boolean told = scope.control().wrapsUp();
    if (told != wrapUp || justResumed || !fresh.isEmpty()) {
      Signalled change =
          Signalled.newBuilder()
              .setBefore(before)
              .setWrapUp(told)
              .setResumed(justResumed)
              .setMessages(fresh)
              .build();
      scope.journal().write(change);
      show(change);
    }
  }

  private void show(Signalled change) {
    wrapUp = change.getWrapUp();
    resumed |= change.getResumed();
    scope.inbox().add(change.getMessages());
  }

  boolean wrapUp() {
    return wrapUp;
  }

  boolean takeResumed() {
    boolean was = resumed;
    resumed = false;
    return was;
  }

  /** Wakes the task for the next message. */
  Wait.Builder nextMessage() {
    return Wait.newBuilder().setMessages(scope.inbox().received() + 1);
  }

  void save(ObjectNode state) {
    scope.inbox().save(state.put("wrap_up", wrapUp));
  }

  void restore(JsonNode state) {
    wrapUp = state.path("wrap_up").asBoolean();
    scope.inbox().restore(state);
  }
}
