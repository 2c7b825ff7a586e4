package dev.muster.kernel;

import dev.muster.api.TaskContext;
import java.util.ArrayList;
import java.util.List;

/** Chooses a task's toolkits. Their order is the order of tools in every context. */
final class Toolkits {
  private Toolkits() {}

  static List<Toolkit> of(TaskContext context, Setup setup, TaskState state, int resultTokens) {
    List<Toolkit> toolkits = new ArrayList<>(List.of(new CoreTools(context, setup, state)));
    if (setup.canAct()) {
      toolkits.add(new ArchiveReader(context, state, resultTokens));
    }
    if (!setup.delegates().isEmpty()) {
      toolkits.add(new Delegation(context, setup, state, resultTokens));
    }
    if (setup.ledger()) {
      toolkits.add(new LedgerTools(context, state, resultTokens));
    }
    if (setup.memory() != null) {
      toolkits.add(new MemoryTools(context, setup, state, resultTokens));
    }
    return toolkits;
  }
}
