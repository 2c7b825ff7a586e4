package dev.muster.stack;

import java.util.Locale;

/** A service that a process may host. Each module's beans require the property of their role. */
public enum ServiceName {
  SCHEDULER,
  JOURNAL,
  LEDGER,
  MEMORY,
  GATEWAY;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
