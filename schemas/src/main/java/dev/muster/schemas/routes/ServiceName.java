package dev.muster.schemas.routes;

import java.util.Locale;

/** A service that a process may host. Each module's beans require the property of their role. */
public enum ServiceName {
  SCHEDULER,
  JOURNAL,
  LEDGER,
  MEMORY,
  INDEX,
  TRIGGERS,
  GATEWAY;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  RouteSpec get(String path, String summary) {
    return new RouteSpec("GET", Route.API + path, this, summary).needs(Role.READ);
  }

  RouteSpec post(String path, String summary) {
    return new RouteSpec("POST", Route.API + path, this, summary).needs(Role.OPERATE);
  }

  RouteSpec put(String path, String summary) {
    return new RouteSpec("PUT", Route.API + path, this, summary).needs(Role.OPERATE);
  }
}
