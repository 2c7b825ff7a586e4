package dev.muster.api;

/** A piece of a reply that is still on its way. */
public record Delta(Kind kind, String text) {
  /** What the piece belongs to. */
  public enum Kind {
    TEXT,
    /** A tool call begins, and the text is the tool's name. */
    CALL,
    /** More of the arguments of the call that began last. */
    ARGUMENTS
  }
}
