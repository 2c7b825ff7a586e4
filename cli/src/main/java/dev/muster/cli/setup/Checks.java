package dev.muster.cli.setup;

import dev.muster.cli.connection.Api;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Failures;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.Tone;
import dev.muster.stack.ProjectChecks;
import java.util.concurrent.Callable;

/** Prints each finding as it is made, and remembers whether any was a failure. */
final class Checks implements ProjectChecks.Findings {
  private final Output output;
  private int exitCode = Exit.OK;

  Checks(Output output) {
    this.output = output;
  }

  /** Runs a check, which gives what it found or throws. Returns whether it passed. */
  boolean run(String name, Callable<String> check) {
    status("Checking " + name);
    try {
      pass(name, check.call());
      return true;
    } catch (Exception e) {
      fail(name, Failures.explanation(e));
      return false;
    }
  }

  @Override
  public void status(String doing) {
    output.status(doing);
  }

  @Override
  public void pass(String name, String message) {
    print(Tone.GOOD, "ok", name, message);
  }

  @Override
  public void fail(String name, String message) {
    print(Tone.BAD, "failed", name, message);
    exitCode = Exit.FAILED;
  }

  @Override
  public void warn(String name, String message) {
    print(Tone.WARNING, "warning", name, message);
  }

  int exitCode() {
    return exitCode;
  }

  private void print(Tone tone, String state, String name, String message) {
    output.line(tone, "%-9s".formatted(state), "%-11s%s".formatted(name, message));
    output.json(Api.body().put("check", name).put("state", state).put("message", message));
  }
}
