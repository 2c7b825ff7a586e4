package dev.muster.config.yaml;

/** A fault in a task file, at a line that counts from 1; 0 where the line is not known. */
public final class BadLine extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final int line;

  public BadLine(int line, String problem) {
    super(problem);
    this.line = line;
  }

  public String describe(String file) {
    return file + (line > 0 ? ", line " + line : "") + ": " + getMessage();
  }
}
