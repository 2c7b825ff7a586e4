package dev.muster.memory.govern;

import dev.muster.memory.text.Statement;
import dev.muster.schemas.memory.Basis;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.EvidenceKind;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.WriterRole;
import java.util.List;

/** What a memory is worth, which follows from where it came from and from nothing else. */
final class Standing {
  /** How many independent sources make a strong candidate, and let a lead confirm one. */
  static final int INDEPENDENT = 2;

  private static final int PERSON = 2;

  private Standing() {}

  static Basis of(WriterRole role, String text, List<Evidence> evidence) {
    boolean wordForWord =
        evidence.stream()
            .anyMatch(
                piece ->
                    piece.getKind() == EvidenceKind.STATEMENT
                        && Statement.normalized(piece.getContent())
                            .equals(Statement.normalized(text)));
    if (role == WriterRole.PERSON || (role == WriterRole.LEAD && wordForWord)) {
      return Basis.STATEMENT;
    }
    if (Sources.behind(text, evidence) >= INDEPENDENT) {
      return Basis.RECEIPTS;
    }
    return role == WriterRole.CHILD || !evidence.isEmpty() ? Basis.REPORT : Basis.INFERENCE;
  }

  /** The basis of a memory whose evidence has changed. */
  static Basis recounted(Memory memory) {
    if (isPersonal(memory) || memory.getEvidence().isEmpty()) {
      return memory.getBasis();
    }
    return memory.getSources() >= INDEPENDENT ? Basis.RECEIPTS : Basis.REPORT;
  }

  /** In a conflict the higher one wins. */
  static int priority(Memory memory) {
    return switch (memory.getBasis()) {
      case STATEMENT, CONFIRMATION, CORRECTION -> PERSON;
      case REPORT, RECEIPTS -> 1;
      case INFERENCE, UNKNOWN -> 0;
    };
  }

  static boolean isPersonal(Memory memory) {
    return priority(memory) == PERSON;
  }

  /** Why a candidate is not active. */
  static String whyWaiting(Memory memory) {
    if (memory.getHighImpact()) {
      return "a high-impact claim waits for a person";
    }
    return switch (memory.getBasis()) {
      case RECEIPTS -> "a strong candidate, with " + memory.getSources() + " independent sources";
      case INFERENCE -> "a model's inference, without evidence";
      default -> "an agent's report, which needs confirming";
    };
  }
}
