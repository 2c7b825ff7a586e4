package dev.muster.memory.govern;

import dev.muster.memory.store.Chores;
import dev.muster.memory.store.ShelfEditor;
import dev.muster.schemas.memory.Chore;
import dev.muster.schemas.memory.ChoreKind;
import dev.muster.schemas.memory.Effect;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryChange;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.memory.MemoryState;
import dev.muster.schemas.memory.Writer;
import dev.muster.schemas.memory.WriterRole;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One command's work on one user's records. Every change of a memory's standing passes here. */
final class Edit {
  final ShelfEditor shelf;
  final Writer writer;
  final Instant now;
  private final Chores chores;
  private final Consumer<MemoryChange> changes;

  Edit(
      ShelfEditor shelf,
      Writer writer,
      Instant now,
      Chores chores,
      Consumer<MemoryChange> changes) {
    this.shelf = shelf;
    this.writer = writer;
    this.now = now;
    this.chores = chores;
    this.changes = changes;
  }

  /** Whether a memory is active or may yet become so. */
  static boolean isOpen(Memory memory) {
    return memory.getState() == MemoryState.ACTIVE || memory.getState() == MemoryState.CANDIDATE;
  }

  static MemoryResult applied(Memory memory) {
    return result(Effect.APPLIED, memory, memory.getReason());
  }

  static MemoryResult unchanged(Memory memory, String why) {
    return result(Effect.UNCHANGED, memory, why);
  }

  static MemoryResult done(String message) {
    return new MemoryResult(Effect.APPLIED, "", message, "", 0, null);
  }

  static String name(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }

  boolean byPerson() {
    return writer.getRole() == WriterRole.PERSON;
  }

  void needPerson() {
    if (!byPerson()) {
      throw new Refusal("needs_person", "only a person can do that");
    }
  }

  /** A memory that the writer may see. */
  Memory find(String id) {
    Memory memory = shelf.resolve(id);
    if (memory == null || !Scopes.sees(writer, memory.getScope())) {
      throw new Refusal("not_found", "the user " + shelf.user() + " has no memory with that id");
    }
    return memory;
  }

  void save(Memory memory, String reason) {
    Memory before = shelf.memory(memory.getId());
    boolean searchSees = memory.getState() == MemoryState.ACTIVE;
    boolean searchSaw = before != null && before.getState() == MemoryState.ACTIVE;
    boolean same =
        before != null
            && before.getState() == memory.getState()
            && before.getVersion() == memory.getVersion()
            && before.getScope().equals(memory.getScope());
    if (!searchSees) {
      memory.setConflictsWith(List.of());
    }
    memory.setReason(reason);
    memory.setChangedBy(writer.getName());
    memory.setTaskId(writer.getTaskId());
    memory.setChangedAt(now);
    memory.setPosition(before == null ? 0 : before.getPosition());
    if (!same) {
      refile(before, memory);
    }
    boolean erased = memory.getState() == MemoryState.FORGOTTEN;
    changes.accept(shelf.record(memory, !same && (searchSees || searchSaw || erased)));
    if (before != null) {
      before.getConflictsWith().stream()
          .filter(rival -> !memory.getConflictsWith().contains(rival))
          .forEach(rival -> release(rival, memory.getId()));
    }
  }

  /** Retires a memory in favour of another, which the caller still has to save. */
  void supersede(Memory loser, Memory winner, String reason) {
    loser.setState(MemoryState.SUPERSEDED);
    loser.setReplacedBy(winner.getId());
    save(loser, reason);
    winner.setReplaces(Lists.withLatest(winner.getReplaces(), loser.getId()));
  }

  void forgetUser() {
    schedule(ChoreKind.ERASE_USER, "", now);
    changes.accept(shelf.abandon(now));
  }

  void schedule(ChoreKind kind, String id, Instant due) {
    chores.add(new Chore(kind, shelf.user(), shelf.epoch(), id, due));
  }

  private void refile(@Nullable Memory before, Memory memory) {
    if (before != null) {
      Peers.labels(before).forEach(label -> shelf.unfile(label, before.getId()));
    }
    Peers.labels(memory).forEach(label -> shelf.file(label, memory.getId()));
    Instant end = Upkeep.endOf(memory);
    if (end != null && isOpen(memory)) {
      schedule(ChoreKind.CHECK_MEMORY, memory.getId(), end);
    }
  }

  private void release(String rivalId, String id) {
    Memory rival = shelf.memory(rivalId);
    if (rival != null && rival.getConflictsWith().contains(id)) {
      rival.setConflictsWith(Lists.without(rival.getConflictsWith(), id));
      save(rival, "no longer in conflict with " + id);
    }
  }

  private static MemoryResult result(Effect effect, Memory memory, String message) {
    return new MemoryResult(
        effect, "", message, memory.getId(), memory.getVersion(), memory.getState());
  }
}
