package dev.muster.memory.govern;

import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.memory.Effect;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.EvidenceKind;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.memory.Retract;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Keeps evidence, and the links between it and the memories that rest on it. */
final class Citations {
  // Beyond these, a piece is kept only if it is a further source, so copies cannot crowd one out.
  private static final int KEPT_ANYWAY = 4;
  private static final int MOST_PER_MEMORY = 16;

  private Citations() {}

  /** The offered evidence with its ids; where a piece is already known, as it is stored. */
  static List<Evidence> identify(MemoryEdit edit, List<Evidence> offered) {
    return offered.stream()
        .map(
            piece -> {
              String address = Sources.normalized(piece.getSource());
              String hash =
                  Hashes.sha256(piece.getKind() + "\n" + address + "\n" + piece.getContent());
              String id = "ev-" + hash.substring(0, 16);
              Evidence stored = edit.userRecords.evidence(id);
              return stored != null
                  ? stored
                  : Evidence.newBuilder(piece)
                      .setId(id)
                      .setTaskId(edit.writer.getTaskId())
                      .setSupports(List.of())
                      .setRetraction(null)
                      .build();
            })
        .filter(piece -> piece.getRetraction() == null)
        .toList();
  }

  /** A person's own words, as evidence of themselves. */
  static List<Evidence> statement(MemoryEdit edit, String text, String source) {
    var said = Evidence.newBuilder().setKind(EvidenceKind.STATEMENT).setContent(text);
    return identify(edit, List.of(said.setSource(source).build()));
  }

  static List<Evidence> of(MemoryEdit edit, Memory memory) {
    return memory.getEvidence().stream()
        .flatMap(id -> Stream.ofNullable(edit.userRecords.evidence(id)))
        .toList();
  }

  /** Links evidence to a memory, which the caller still has to save. */
  static void attach(MemoryEdit edit, Memory memory, List<Evidence> offered) {
    List<Evidence> held = new ArrayList<>(of(edit, memory));
    for (Evidence piece : offered) {
      if (memory.getEvidence().contains(piece.getId())
          || held.size() == MOST_PER_MEMORY
          // A retraction must reach every memory that rests on the piece, in one bounded step.
          || piece.getSupports().size() == Lists.MOST) {
        continue;
      }
      held.add(piece);
      int sources = Sources.behind(memory.getText(), held);
      if (held.size() > KEPT_ANYWAY && sources == memory.getSources()) {
        held.removeLast();
        continue;
      }
      piece.setSupports(Lists.withLatest(piece.getSupports(), memory.getId()));
      edit.userRecords.put(piece);
      memory.setEvidence(Lists.withLatest(memory.getEvidence(), piece.getId()));
      memory.setSources(sources);
    }
  }

  /** Unlinks a memory's evidence, and erases what no other memory rests on. */
  static void detach(MemoryEdit edit, Memory memory) {
    for (Evidence piece : of(edit, memory)) {
      piece.setSupports(Lists.without(piece.getSupports(), memory.getId()));
      if (piece.getSupports().isEmpty()) {
        edit.userRecords.drop(piece);
      } else {
        edit.userRecords.put(piece);
      }
    }
  }

  static MemoryResult retract(MemoryEdit edit, Retract command) {
    edit.needPerson();
    Evidence piece = edit.userRecords.evidence(command.getId());
    if (piece == null) {
      throw new MemoryRefusal(
          "not_found", "the user " + edit.userRecords.user() + " has no such evidence");
    }
    if (piece.getRetraction() != null) {
      return new MemoryResult(Effect.UNCHANGED, "", "it was retracted before", "", 0, null);
    }
    piece.setRetraction(command.getReason().isBlank() ? "no reason given" : command.getReason());
    edit.userRecords.put(piece);
    int flagged = 0;
    for (String id : piece.getSupports()) {
      Memory memory = edit.userRecords.memory(id);
      if (memory != null
          && MemoryEdit.isOpen(memory)
          && memory.getEvidence().contains(piece.getId())) {
        memory.setEvidenceRetracted(true);
        memory.setSources(Sources.behind(memory.getText(), of(edit, memory)));
        memory.setBasis(Standing.recounted(memory));
        edit.save(
            memory, "its evidence " + piece.getId() + " was retracted: " + piece.getRetraction());
        flagged++;
      }
    }
    return MemoryEdit.done("retracted; memories flagged for review: " + flagged);
  }
}
