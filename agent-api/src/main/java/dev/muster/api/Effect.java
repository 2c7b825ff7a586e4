package dev.muster.api;

/** What a call can change. */
public enum Effect {
  /** Nothing; it only reads. */
  NONE,
  /** Files in the workspace. */
  LOCAL,
  /** Anything else. */
  EXTERNAL
}
