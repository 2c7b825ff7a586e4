package dev.muster.kit;

import java.util.List;
import java.util.Optional;

/** A part of the process that can be unready or broken. Every such bean counts towards health. */
public interface HealthCheck {
  String name();

  /** Why it cannot do its job now, if it cannot. */
  Optional<String> problem();

  /** What has gone wrong without stopping it. It stays ready, but a person should look. */
  default List<String> warnings() {
    return List.of();
  }

  /** False once only a restart can help. */
  default boolean isAlive() {
    return true;
  }

  /** Says that the process is closing, so that a part which is slow to stop can begin to. */
  default void beginClosing() {}
}
