package dev.muster.memory.govern;

import dev.muster.schemas.memory.Effect;
import dev.muster.schemas.memory.MemoryResult;

/** Ends a command, or one draft of it, before it has changed anything. */
final class MemoryRefusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String code;

  MemoryRefusal(String code, String message) {
    super(message, null, false, false);
    this.code = code;
  }

  MemoryResult result() {
    return new MemoryResult(Effect.REFUSED, code, String.valueOf(getMessage()), "", 0, null);
  }
}
