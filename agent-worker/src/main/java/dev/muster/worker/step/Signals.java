package dev.muster.worker.step;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.journal.Signalled;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/**
 * What an agent is shown between steps. It changes only at a boundary, and the change is
 * journalled, so that a later attempt takes the same path up to the last recorded step.
 */
final class Signals {
  private final Scope scope;
  private final Deque<String> unread = new ArrayDeque<>();
  private long received;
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
    unread.addAll(change.getMessages());
    received += change.getMessages().size();
  }

  boolean wrapUp() {
    return wrapUp;
  }

  boolean takeResumed() {
    boolean was = resumed;
    resumed = false;
    return was;
  }

  Optional<String> takeMessage() {
    return Optional.ofNullable(unread.poll());
  }

  List<String> takeMessages() {
    List<String> all = List.copyOf(unread);
    unread.clear();
    return all;
  }

  /** Wakes the task for the next message. */
  Wait.Builder nextMessage() {
    return Wait.newBuilder().setMessages(received + 1);
  }

  void save(ObjectNode state) {
    unread.forEach(state.put("received", received).put("wrap_up", wrapUp).putArray("unread")::add);
  }

  void restore(JsonNode state) {
    received = state.path("received").asLong();
    wrapUp = state.path("wrap_up").asBoolean();
    state.path("unread").forEach(message -> unread.add(message.asText()));
  }
}
