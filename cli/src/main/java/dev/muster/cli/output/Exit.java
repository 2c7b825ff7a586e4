package dev.muster.cli.output;

/** The exit codes that scripts depend on. */
public final class Exit {
  public static final int OK = 0;
  public static final int FAILED = 1;
  public static final int BAD_INPUT = 2;
  public static final int PARTIAL = 3;

  private Exit() {}

  /** The code for two outcomes together: bad input outweighs failure, which outweighs partial. */
  public static int worse(int one, int other) {
    if (one == BAD_INPUT || other == BAD_INPUT) {
      return BAD_INPUT;
    }
    return one == FAILED || other == FAILED ? FAILED : Math.max(one, other);
  }
}
