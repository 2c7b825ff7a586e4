package dev.muster.memory.govern;

import dev.muster.memory.text.Relation;
import dev.muster.schemas.memory.ChoreKind;
import dev.muster.schemas.memory.Forget;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryChange;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.memory.MemoryState;
import java.util.List;
import java.util.Objects;

/** Forgetting. A memory is out of reach at once; a long history is then deleted in slices. */
final class Erasure {
  private static final int SLICE = 100;

  private Erasure() {}

  static MemoryResult forget(Edit edit, Forget command) {
    edit.needPerson();
    Memory memory = edit.find(command.getId());
    if (memory.getState() == MemoryState.FORGOTTEN) {
      return Edit.unchanged(memory, "it was forgotten before");
    }
    if (Scopes.isLive(memory, edit.now)) {
      // Upkeep would have made these part of the same memory.
      for (Peers.Peer peer : Peers.bearingOn(edit.shelf, memory, memory.getScope(), edit.now)) {
        if (peer.relation() == Relation.RESTATES) {
          erase(edit, peer.memory().getId());
        }
      }
    }
    erase(edit, memory.getId());
    return Edit.applied(edit.find(memory.getId()));
  }

  static MemoryResult forgetUser(Edit edit) {
    edit.needPerson();
    if (edit.shelf.sequence() == 0 && edit.shelf.traces(null, null, 1).isEmpty()) {
      throw new Refusal("not_found", "nothing is kept for the user " + edit.shelf.user());
    }
    edit.forgetUser();
    return Edit.done("forgotten");
  }

  /** Leaves only a marker under the id, which is what keeps the memory from coming back. */
  static void erase(Edit edit, String id) {
    Memory memory = edit.shelf.memory(id);
    if (memory == null) {
      return;
    }
    if (memory.getState() != MemoryState.FORGOTTEN) {
      Citations.detach(edit, memory);
      for (String earlier : memory.getReplaces()) {
        Memory replaced = edit.shelf.memory(earlier);
        if (replaced != null && id.equals(replaced.getReplacedBy())) {
          edit.schedule(ChoreKind.ERASE_MEMORY, earlier, edit.now);
        }
      }
      memory.setState(MemoryState.FORGOTTEN);
      memory.setText("");
      memory.setContext("");
      memory.setEvidence(List.of());
      memory.setSources(0);
      memory.setReplaces(List.of());
      edit.save(memory, "forgotten");
    }
    List<MemoryChange> versions = edit.shelf.history(id, memory.getPosition(), SLICE);
    for (MemoryChange change : versions) {
      Memory version = Objects.requireNonNull(change.getMemory());
      edit.shelf.file(Peers.banLabel(version.getText()), id);
      Citations.detach(edit, version);
      edit.shelf.drop(change, id);
    }
    if (versions.size() == SLICE) {
      edit.schedule(ChoreKind.ERASE_MEMORY, id, edit.now);
    }
  }
}
