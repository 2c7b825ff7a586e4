package dev.muster.cli.launch;

import dev.muster.config.ConfigNode;
import dev.muster.config.LimitsConfig;
import dev.muster.schemas.admission.Limits;
import dev.muster.stack.ConfigWatch;
import java.util.List;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives the scheduler the limits of an edited file. A lane that the edit removes stays while
 * attempts from before the edit run, since the scheduler refuses calls in an unknown lane.
 */
final class LimitsFollower implements ConfigWatch.Follower {
  private final Consumer<Limits> scheduler;
  private final BooleanSupplier hasEarlierAttempts;
  private @Nullable Limits wanted;
  private @Nullable Limits applied;

  LimitsFollower(
      @Nullable Limits applied, Consumer<Limits> scheduler, BooleanSupplier hasEarlierAttempts) {
    this.applied = applied;
    this.wanted = applied;
    this.scheduler = scheduler;
    this.hasEarlierAttempts = hasEarlierAttempts;
  }

  @Override
  public List<String> sections() {
    return List.of("limits", "lanes", "retention");
  }

  @Override
  public ConfigWatch.Change prepare(ConfigNode edited) {
    Limits next = LimitsConfig.read(edited);
    return () -> {
      var lanes = new TreeMap<>(next.getLanes());
      if (applied != null) {
        applied.getLanes().forEach(lanes::putIfAbsent);
      }
      apply(Limits.newBuilder(next).setLanes(lanes).build());
      wanted = next;
    };
  }

  @Override
  public void catchUp() {
    if (wanted != null && !hasEarlierAttempts.getAsBoolean()) {
      apply(wanted);
    }
  }

  /** An edit of something else leaves alone what {@code limits apply} has set. */
  private void apply(Limits limits) {
    if (!limits.equals(applied)) {
      scheduler.accept(limits);
      applied = limits;
    }
  }
}
