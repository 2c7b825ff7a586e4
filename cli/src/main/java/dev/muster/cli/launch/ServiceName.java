package dev.muster.cli.launch;

import java.util.Locale;

/** A service that a process may host. Each module's beans require the property of their role. */
enum ServiceName {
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
