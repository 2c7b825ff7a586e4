package dev.muster.memory.govern;

import dev.muster.memory.text.Relation;
import dev.muster.schemas.memory.Basis;
import dev.muster.schemas.memory.BeginReflection;
import dev.muster.schemas.memory.Chore;
import dev.muster.schemas.memory.ChoreKind;
import dev.muster.schemas.memory.Effect;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryOwner;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.memory.MemoryState;
import dev.muster.schemas.memory.WriterRole;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The work that nobody asks for: merging, archiving, demoting and erasing, each in slices. */
final class Maintenance {
  private static final Duration CANDIDATE_LIFE = Duration.ofDays(30);
  private static final Duration INFERENCE_LIFE = Duration.ofDays(7);
  private static final Duration REFLECTION_COOL_DOWN = Duration.ofMinutes(10);
  private static final int SHORT_PASSES_PER_LONG = 3;
  private static final int CORRECTIONS_TO_DEMOTE = 3;
  private static final int MEMORIES_CHECKED = 16;
  private static final int KEYS_SWEPT = 500;

  private Maintenance() {}

  /** When a memory is archived: at its expiry, or for a candidate, once nobody has taken it up. */
  static @Nullable Instant endOf(Memory memory) {
    Instant expiry = memory.getExpiresAt();
    if (memory.getState() != MemoryState.CANDIDATE) {
      return expiry;
    }
    boolean guess = memory.getBasis() == Basis.INFERENCE && !memory.getHighImpact();
    Instant stale = memory.getCreatedAt().plus(guess ? INFERENCE_LIFE : CANDIDATE_LIFE);
    return expiry == null || stale.isBefore(expiry) ? stale : expiry;
  }

  static boolean isOftenCorrected(Memory memory) {
    return memory.getCorrected() >= CORRECTIONS_TO_DEMOTE
        && memory.getCorrected() > memory.getAdopted();
  }

  static MemoryResult tidy(MemoryEdit edit) {
    edit.needPerson();
    edit.schedule(ChoreKind.CHECK_ALL, "", edit.now);
    return MemoryEdit.done("maintenance has begun");
  }

  static MemoryResult beginReflection(MemoryEdit edit, BeginReflection command) {
    if (edit.writer.getRole() == WriterRole.CHILD) {
      throw new MemoryRefusal("out_of_scope", "a child task cannot start a reflection");
    }
    MemoryOwner owner = edit.userRecords.owner();
    Instant last = owner.getReflectedAt();
    boolean resting = last != null && edit.now.isBefore(last.plus(REFLECTION_COOL_DOWN));
    if (resting && !command.getCompacted()) {
      throw new MemoryRefusal("cooling_down", "the last reflection began at " + last);
    }
    boolean isLong = command.getCompacted() || owner.getShortPasses() >= SHORT_PASSES_PER_LONG;
    owner.setReflectedAt(edit.now);
    owner.setShortPasses(isLong ? 0 : owner.getShortPasses() + 1);
    edit.userRecords.saveOwner();
    if (isLong) {
      edit.schedule(ChoreKind.CHECK_ALL, "", edit.now);
    }
    return new MemoryResult(Effect.APPLIED, isLong ? "long" : "short", "", "", 0, null);
  }

  /** Does one slice, and returns what is left of the chore. */
  static Optional<Chore> run(MemoryEdit edit, Chore chore) {
    if (chore.getKind() == ChoreKind.ERASE_USER) {
      return Optional.of(chore)
          .filter(same -> edit.userRecords.sweep(chore.getEpoch(), KEYS_SWEPT));
    }
    if (chore.getEpoch() != edit.userRecords.epoch()) {
      return Optional.empty();
    }
    switch (chore.getKind()) {
      case CHECK_MEMORY -> check(edit, chore.getId());
      case ERASE_MEMORY -> Erasure.erase(edit, chore.getId());
      case DROP_TRACE ->
          Optional.ofNullable(edit.userRecords.trace(chore.getId()))
              .ifPresent(edit.userRecords::drop);
      case CHECK_ALL -> {
        List<Memory> page = edit.userRecords.memories(chore.getId(), MEMORIES_CHECKED);
        page.forEach(memory -> check(edit, memory.getId()));
        if (page.size() == MEMORIES_CHECKED) {
          return Optional.of(Chore.newBuilder(chore).setId(page.getLast().getId()).build());
        }
      }
      default -> {}
    }
    return Optional.empty();
  }

  private static void check(MemoryEdit edit, String id) {
    Memory memory = edit.userRecords.memory(id);
    if (memory == null || !MemoryEdit.isOpen(memory)) {
      return;
    }
    Instant end = endOf(memory);
    if (end != null && !end.isAfter(edit.now)) {
      memory.setState(MemoryState.EXPIRED);
      edit.save(memory, Scopes.hasExpired(memory, edit.now) ? "it expired" : "nobody confirmed it");
      return;
    }
    if (end != null) {
      // Evidence may have lengthened its life since this check was scheduled.
      edit.schedule(ChoreKind.CHECK_MEMORY, id, end);
    }
    if (isOftenCorrected(memory) != memory.getDemoted()) {
      memory.setDemoted(!memory.getDemoted());
      edit.save(
          memory,
          "found wrong " + memory.getCorrected() + " times, and used " + memory.getAdopted());
    }
    if (memory.getState() == MemoryState.ACTIVE) {
      mergeRestatements(edit, memory);
    }
  }

  private static void mergeRestatements(MemoryEdit edit, Memory memory) {
    Comparator<Memory> better =
        Comparator.comparingInt(Standing::priority)
            .thenComparing(Memory::getCreatedAt)
            .thenComparingLong(Memory::getPosition);
    String keptId = memory.getId();
    for (RelatedMemories.Peer peer :
        RelatedMemories.bearingOn(edit.userRecords, memory, memory.getScope(), edit.now)) {
      // The one with the shorter life must not take the other with it.
      if (peer.relation() == Relation.RESTATES
          && Objects.equals(peer.memory().getExpiresAt(), memory.getExpiresAt())) {
        List<Memory> pair =
            Stream.of(keptId, peer.memory().getId()).map(edit::find).sorted(better).toList();
        Memory kept = pair.getLast();
        Memory merged = pair.getFirst();
        edit.supersede(merged, kept, "merged into " + kept.getId());
        Citations.attach(
            edit,
            kept,
            Citations.of(edit, merged).stream()
                .filter(piece -> piece.getRetraction() == null)
                .toList());
        edit.save(kept, "merged with " + merged.getId() + ", which said the same");
        keptId = kept.getId();
      }
    }
  }
}
