package dev.muster.scheduler.admission;

import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.common.Durations;
import java.time.Duration;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** Small operations on generated records. */
final class Records {
  private Records() {}

  /** Copies the fields of one record to a blank one, and shares their values. */
  static <R extends SpecificRecord> R copy(R from, R blank) {
    for (int field = from.getSchema().getFields().size() - 1; field >= 0; field--) {
      blank.put(field, from.get(field));
    }
    return blank;
  }

  static Pointer pointer(String id) {
    return new Pointer(id, "");
  }

  static AttemptRef refOf(TaskState task) {
    return new AttemptRef(task.getTaskId(), task.getIncarnation(), task.getAttempt());
  }

  static boolean isOver(TaskState task) {
    return task.getPhase() == Phase.CLOSING || task.getPhase() == Phase.ENDED;
  }

  static String by(@Nullable String principal) {
    return principal == null ? "" : " by " + principal;
  }

  static String span(long millis) {
    return Durations.format(Duration.ofMillis(millis));
  }

  /** The start of a text, never half of a surrogate pair. */
  static String start(String text, int length) {
    if (text.length() <= length) {
      return text;
    }
    return text.substring(
            0, Character.isHighSurrogate(text.charAt(length - 1)) ? length - 1 : length)
        + "…";
  }
}
