package dev.muster.scheduler.query;

import dev.muster.kit.store.StoreView;
import dev.muster.kit.streams.CommittedState;
import dev.muster.scheduler.admission.Queries;
import dev.muster.scheduler.admission.state.StoreFailure;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs the state machine's queries on what the scheduler has committed. */
public final class SchedulerReads {
  private final CommittedState state;

  public SchedulerReads(CommittedState state) {
    this.state = state;
  }

  /** The retention that the limits set. */
  public Optional<Duration> retention() {
    return Optional.ofNullable(read(null, Queries::overview).getLimits().getRetentionMs())
        .map(Duration::ofMillis);
  }

  /** When the oldest attempt that holds a slot was dispatched. */
  public Optional<Instant> runningSince() {
    return read(null, Queries::running).stream()
        .flatMap(row -> Stream.ofNullable(row.getTask().getDispatchedMs()))
        .min(Long::compare)
        .map(Instant::ofEpochMilli);
  }

  /** Answers once the command at {@code offset} of admission is applied, if one is given. */
  <T> T read(@Nullable Long offset, Function<Queries, T> query) {
    return state.read(0, offset, view -> ask(view, query));
  }

  /** Nothing on a standby, or while the state is being restored. */
  <T> Optional<T> readIfHere(Function<Queries, T> query) {
    return state.readIfHere(0, view -> ask(view, query));
  }

  private static <T> T ask(StoreView view, Function<Queries, T> query) {
    try {
      return query.apply(new Queries(view));
    } catch (StoreFailure e) {
      // The cause may say that the store has moved, which is waited for or followed.
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
  }
}
