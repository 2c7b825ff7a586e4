package dev.muster.cli.connection;

import dev.muster.cli.output.Output;
import java.util.concurrent.Callable;
import picocli.CommandLine.Mixin;

/** A command that talks to a stack, and so has {@code --server}, {@code --data} and the rest. */
public abstract class StackCommand implements Callable<Integer> {
  @Mixin protected Output output;
  @Mixin private StackOptions options;

  /** Returns the exit code. */
  protected abstract int run(Stack stack) throws Exception;

  @Override
  public final Integer call() throws Exception {
    try (Stack stack = options.open()) {
      return run(stack);
    }
  }
}
