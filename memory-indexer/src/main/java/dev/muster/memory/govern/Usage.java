package dev.muster.memory.govern;

import dev.muster.schemas.memory.ChoreKind;
import dev.muster.schemas.memory.Fate;
import dev.muster.schemas.memory.Feedback;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.memory.RecallTrace;
import dev.muster.schemas.memory.TracedCandidate;
import dev.muster.schemas.topics.Topic;
import java.time.Instant;
import java.util.stream.Stream;

/** Traces of recalls and feedback on them. Neither changes what is held to be true. */
final class Usage {
  private Usage() {}

  static void trace(MemoryEdit edit, RecallTrace trace) {
    Instant forgotten = edit.userRecords.owner().getForgottenAt();
    boolean stale = forgotten != null && trace.getAt().isBefore(forgotten);
    if (!stale && edit.userRecords.trace(trace.getId()) == null) {
      edit.userRecords.put(trace);
      edit.schedule(ChoreKind.DROP_TRACE, trace.getId(), edit.now.plus(Topic.RETENTION));
    }
  }

  static MemoryResult feedback(MemoryEdit edit, Feedback feedback) {
    RecallTrace trace = edit.userRecords.trace(feedback.getTraceId());
    if (trace == null || !(edit.byPerson() || trace.getTaskId().equals(edit.writer.getTaskId()))) {
      throw new MemoryRefusal("not_found", "there is no such recall");
    }
    int counted = 0;
    for (TracedCandidate shown : trace.getCandidates()) {
      String id = shown.getId();
      boolean wrong = feedback.getCorrected().contains(id);
      if (shown.getFate() != Fate.INJECTED
          || !(wrong || feedback.getAdopted().contains(id))
          || trace.getAdopted().contains(id)
          || trace.getCorrected().contains(id)) {
        continue;
      }
      if (wrong) {
        trace.setCorrected(Stream.concat(trace.getCorrected().stream(), Stream.of(id)).toList());
      } else {
        trace.setAdopted(Stream.concat(trace.getAdopted().stream(), Stream.of(id)).toList());
      }
      count(edit, shown, wrong);
      counted++;
    }
    edit.userRecords.put(trace);
    return MemoryEdit.done("counted for memories: " + counted);
  }

  private static void count(MemoryEdit edit, TracedCandidate shown, boolean wrong) {
    Memory memory = edit.userRecords.memory(shown.getId());
    if (memory == null || memory.getVersion() != shown.getVersion() || !MemoryEdit.isOpen(memory)) {
      return;
    }
    if (wrong) {
      memory.setCorrected(memory.getCorrected() + 1);
    } else {
      memory.setAdopted(memory.getAdopted() + 1);
    }
    edit.userRecords.overwrite(memory);
    if (Maintenance.isOftenCorrected(memory) != memory.getDemoted()) {
      edit.schedule(ChoreKind.CHECK_MEMORY, memory.getId(), edit.now);
    }
  }
}
