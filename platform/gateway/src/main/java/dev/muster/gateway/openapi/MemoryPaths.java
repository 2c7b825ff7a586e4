package dev.muster.gateway.openapi;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.kit.Role;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.IndexStatus;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryChange;
import dev.muster.schemas.memory.MemoryCommand;
import dev.muster.schemas.memory.MemoryReceipt;
import dev.muster.schemas.memory.RecallRequest;
import dev.muster.schemas.memory.RecallTrace;
import dev.muster.schemas.memory.Recalled;

/** The memory service's routes. */
final class MemoryPaths {
  private MemoryPaths() {}

  static void describe(Paths paths, Shapes shapes) {
    read(paths, "records", "A user's memories.")
        .paged()
        .gives(shapes.page("memories", Memory.class));
    read(paths, "history", "A memory's changes, the newest first.")
        .required("id", "The memory.")
        .paged()
        .gives(shapes.page("changes", MemoryChange.class));
    read(paths, "review", "Candidates that wait for a decision; with no user, everybody's.")
        .text("run", "Only those that this run's lead may confirm.")
        .paged()
        .gives(shapes.page("memories", Memory.class));
    read(paths, "evidence", "One piece of evidence.")
        .required("id", "The evidence.")
        .gives(shapes.of(Evidence.class));
    read(paths, "traces", "How recalls chose what they gave.")
        .text("id", "Only this recall.")
        .text("task", "Only this task's.")
        .paged()
        .gives(shapes.page("traces", RecallTrace.class));
    read(paths, "receipts", "Internal: what came of a command.")
        .required("id", "The command.")
        .consistent()
        .gives(shapes.of(MemoryReceipt.class));
    read(paths, "index", "The state of the search index.").gives(shapes.of(IndexStatus.class));
    paths
        .post("/memory/recall", "Search a user's active memories.")
        .needs(Role.READ)
        .takes(shapes.of(RecallRequest.class))
        .gives(shapes.of(Recalled.class));
    ObjectNode command = shapes.without(MemoryCommand.class, "id", "writer");
    command.putArray("required").add("action");
    paths
        .post("/memory/commands", "Add, confirm, correct or forget, as a person.")
        .needs(Role.APPROVE)
        .idempotent()
        .takes(command)
        .gives(shapes.of(MemoryReceipt.class));
  }

  private static Operation read(Paths paths, String name, String summary) {
    return paths.get("/memory/" + name, summary).text("user", "Whose memory.");
  }
}
