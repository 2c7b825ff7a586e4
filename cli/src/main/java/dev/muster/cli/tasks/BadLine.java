package dev.muster.cli.tasks;

/** A fault in a task file, at a line that counts from 1; 0 where the line is not known. */
final class BadLine extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final int line;

  BadLine(int line, String problem) {
    super(problem);
    this.line = line;
  }

  String describe(String file) {
    return file + (line > 0 ? ", line " + line : "") + ": " + getMessage();
  }
}
