package dev.muster.trigger.config;

/** How the values of a user's topic are written. */
public enum RecordFormat {
  JSON,
  TEXT,
  REGISTRY
}
