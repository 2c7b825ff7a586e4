package dev.muster.runtime.step;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.journal.Payload;
import dev.muster.schemas.journal.Tied;

/** The parts of one attempt that its steps share. */
record Scope(
    Dispatch dispatch,
    Facilities facilities,
    Backend backend,
    Control control,
    History history,
    Account account,
    Journal journal,
    Inbox inbox,
    Workspace.Claim claim) {

  AttemptRef ref() {
    return dispatch.getRef();
  }

  Payload store(JsonNode value) {
    return Payloads.write(value, false, facilities.artifacts());
  }

  JsonNode load(Payload payload) {
    return Payloads.read(payload, facilities.artifacts());
  }

  void enterWorkspace() {
    if (!control.hasLocalEffects()) {
      claim.take();
      journal.write(new Tied(facilities.workspace().id()));
    }
  }

  /** Returns only while this attempt is certainly the task's current one. */
  void checkAlive() {
    control.offTheClock(
        () -> {
          backend.awaitLease();
          return this;
        });
    control.throwIfKilled();
  }
}
