package dev.muster.scheduler.query;

import static java.util.Objects.requireNonNullElse;

import dev.muster.kit.http.Query;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Serves;
import dev.muster.scheduler.admission.Queries;
import dev.muster.schemas.admission.Totals;
import dev.muster.schemas.routes.Route;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.TaskScheduler;
import io.micronaut.scheduling.annotation.ExecuteOn;
import io.micronaut.scheduling.annotation.Scheduled;
import jakarta.inject.Named;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;

/** The counters over the last hour. They are kept in memory; metrics are for a longer record. */
@Controller
@Requires(property = "muster.roles.scheduler", value = "true")
final class HistoryRoutes {
  private static final long KEPT_MS = 3_600_000;

  private final SchedulerReads reads;
  private final TaskScheduler timer;
  private final ConcurrentNavigableMap<Long, Totals> samples = new ConcurrentSkipListMap<>();

  HistoryRoutes(SchedulerReads reads, @Named(TaskExecutors.SCHEDULED) TaskScheduler timer) {
    this.timer = timer;
    this.reads = reads;
  }

  /** A chart shows the rise between samples, so work done before the first one would be missing. */
  @Scheduled(initialDelay = "1ms")
  void sampleAsSoonAsReadable() {
    sample();
    if (samples.isEmpty()) {
      var unused = timer.schedule(Duration.ofMillis(200), this::sampleAsSoonAsReadable);
    }
  }

  @Scheduled(fixedRate = "5s")
  void sample() {
    // The scheduler's own time stands still while it has no worker and no timer.
    long now = System.currentTimeMillis();
    reads
        .readIfHere(Queries::totals)
        .ifPresent(totals -> samples.put(now, Totals.newBuilder(totals).setNowMs(now).build()));
    samples.headMap(now - KEPT_MS).clear();
  }

  /** Oldest first; {@code after} is the {@code now_ms} of the last sample already read. */
  @Serves(Route.HISTORY)
  @ExecuteOn(TaskExecutors.BLOCKING)
  HttpResponse<byte[]> history(Query asked) {
    long after = requireNonNullElse(asked.number("after"), 0L);
    // A standby has no samples, and reading is what sends its caller on to the owner.
    List<Totals> later =
        reads.read(null, queries -> List.copyOf(samples.tailMap(after, false).values()));
    return Replies.page("samples", later, null);
  }
}
