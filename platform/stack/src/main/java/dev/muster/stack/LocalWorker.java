package dev.muster.stack;

import dev.muster.config.ConfigNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The worker of a local stack. One that began without a muster.yaml gets it when the file appears.
 */
public final class LocalWorker implements ConfigWatch.Follower {
  private final LocalStack stack;
  private @Nullable WorkerLauncher running;

  public LocalWorker(LocalStack stack, @Nullable WorkerLauncher running) {
    this.stack = stack;
    this.running = running;
  }

  public boolean hasEarlierAttempts() {
    return running != null && running.hasEarlierAttempts();
  }

  @Override
  public List<String> sections() {
    return WorkerLauncher.SECTIONS;
  }

  @Override
  public ConfigWatch.Change prepare(ConfigNode edited) {
    if (running != null) {
      return running.prepare(edited);
    }
    var first = new WorkerLauncher(edited);
    return ConfigWatch.Change.of(
        () -> {
          stack.lifetime().add(first).start(stack);
          running = first;
        },
        first::close);
  }

  @Override
  public void catchUp() {
    if (running != null) {
      running.catchUp();
    }
  }
}
