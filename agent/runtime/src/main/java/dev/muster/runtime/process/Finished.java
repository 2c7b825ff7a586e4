package dev.muster.runtime.process;

/**
 * How a program ended.
 *
 * @param exitCode 128 plus the signal's number if a signal ended it
 * @param stdout the start of what it printed
 * @param stdoutBytes how much it printed in all
 * @param stderr the end of its error output
 */
public record Finished(
    int exitCode,
    boolean timedOut,
    String stdout,
    long stdoutBytes,
    boolean truncated,
    String stderr) {
  /** The exit code by which a program says that it may work next time. */
  public static final int TRANSIENT_EXIT = 75;
}
