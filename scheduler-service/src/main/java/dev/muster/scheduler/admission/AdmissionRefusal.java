package dev.muster.scheduler.admission;

import dev.muster.schemas.task.RefusalCode;

/**
 * Abandons a command, with all that it has changed so far. It becomes an event, never a failure.
 */
final class AdmissionRefusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  private final RefusalCode code;
  private final String why;

  AdmissionRefusal(RefusalCode code, String why) {
    super(why, null, false, false);
    this.code = code;
    this.why = why;
  }

  static AdmissionRefusal invalid(String why) {
    return new AdmissionRefusal(RefusalCode.INVALID, why);
  }

  static AdmissionRefusal wrongState(String why) {
    return new AdmissionRefusal(RefusalCode.WRONG_STATE, why);
  }

  static void checkSize(String what, int sizeBytes, int mostBytes) {
    if (sizeBytes > mostBytes) {
      throw new AdmissionRefusal(
          RefusalCode.TOO_LARGE, what + " has " + sizeBytes + " bytes; the most is " + mostBytes);
    }
  }

  RefusalCode code() {
    return code;
  }

  String why() {
    return why;
  }
}
