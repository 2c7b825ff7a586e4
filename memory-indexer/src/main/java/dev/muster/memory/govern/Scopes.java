package dev.muster.memory.govern;

import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryState;
import dev.muster.schemas.memory.Scope;
import dev.muster.schemas.memory.ScopeLevel;
import dev.muster.schemas.memory.Writer;
import dev.muster.schemas.memory.WriterRole;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Where and for how long a memory applies. */
public final class Scopes {
  private static final Duration SESSION_LIFE = Duration.ofDays(1);
  private static final Duration RUN_LIFE = Duration.ofDays(7);

  private Scopes() {}

  public static Scope user() {
    return new Scope(ScopeLevel.USER, "");
  }

  public static List<Scope> withUser(List<Scope> scopes) {
    return Stream.concat(scopes.stream(), Stream.of(user())).distinct().toList();
  }

  public static boolean hasExpired(Memory memory, Instant now) {
    Instant end = memory.getExpiresAt();
    return end != null && !end.isAfter(now);
  }

  /** Whether it is active and in date, which it can stop being before maintenance has looked. */
  public static boolean isLive(Memory memory, Instant now) {
    return memory.getState() == MemoryState.ACTIVE && !hasExpired(memory, now);
  }

  static boolean sees(Writer writer, Scope scope) {
    return writer.getRole() == WriterRole.PERSON || withUser(writer.getScopes()).contains(scope);
  }

  static void checkWrite(Writer writer, Scope scope) {
    boolean ownRun = scope.equals(new Scope(ScopeLevel.RUN, writer.getRunId()));
    if (writer.getRole() == WriterRole.CHILD ? !ownRun : !sees(writer, scope)) {
      throw new MemoryRefusal("out_of_scope", "this task cannot write in that scope");
    }
  }

  /**
   * Where an instruction for one occasion belongs; null when the writer is in no session or run.
   */
  static @Nullable Scope occasion(Writer writer, Scope asked) {
    return Stream.concat(Stream.of(asked), writer.getScopes().stream())
        .filter(scope -> scope.getLevel().compareTo(ScopeLevel.RUN) <= 0)
        .min(Comparator.comparing(Scope::getLevel))
        .orElse(null);
  }

  static @Nullable Instant defaultEnd(Scope scope, Instant now) {
    return switch (scope.getLevel()) {
      case SESSION -> now.plus(SESSION_LIFE);
      case RUN -> now.plus(RUN_LIFE);
      default -> null;
    };
  }
}
