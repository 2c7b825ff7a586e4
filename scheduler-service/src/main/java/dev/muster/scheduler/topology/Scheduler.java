package dev.muster.scheduler.topology;

import dev.muster.kit.store.Store;
import dev.muster.kit.streams.Delivery;
import dev.muster.kit.streams.Outbox;
import dev.muster.kit.streams.Projection;
import dev.muster.kit.streams.Projector;
import dev.muster.scheduler.admission.Admission;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Tick;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.topics.Topic;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The shell around the state machine. The clock only proposes: a tick goes through the admission
 * topic, so it waits behind the results that are already there, and a replay meets it too.
 */
public final class Scheduler implements Projector<Command> {
  public static final Projection<Command> PROJECTION =
      new Projection<>("scheduler", Topic.ADMISSION, EventRouting.OUTPUTS, Scheduler::new);

  /** A command at its limit, with its schema id and an id that intake gave it. */
  private static final int LARGEST_RECORD_BYTES = Limits.COMMAND_BYTES + 1_024;

  private static final long TICK_EVERY_MS = 1_000;
  private static final long LEAST_TICK_GAP_MS = 250;
  private static final long DEFAULT_RETENTION_MS = Limits.DEFAULT_RETENTION.toMillis();

  /**
   * Nothing is forgotten this soon after a start. After a long pause, requests that are offered
   * again must first find their tasks, and a look at a data folder must not empty it.
   */
  private static final long GRACE_MS = 60_000;

  private final Admission admission;
  private final SnapshotWriter snapshots;
  private long graceEndMs = Long.MAX_VALUE;
  private boolean tickUnderWay;
  private long clockTickMs;

  private Scheduler(Store store) {
    snapshots = new SnapshotWriter(store, Admission.RULES);
    admission = new Admission(snapshots);
  }

  /**
   * The events of one record of admission, for the scheduler and for a replay alike.
   *
   * @param command null if the record could not be decoded
   */
  public static List<Event> decide(
      Admission admission, @Nullable Command command, Delivery delivery) {
    if (command != null && delivery.sizeBytes() <= LARGEST_RECORD_BYTES) {
      return admission.handle(delivery.offset(), delivery.timeMs(), command);
    }
    String why = command == null ? "the record is not a command" : "the command is too large";
    return admission.unreadable(delivery.offset(), delivery.timeMs(), why);
  }

  @Override
  public void apply(Command command, Delivery delivery, Outbox outbox) {
    if (command.getBody() instanceof Tick) {
      tickUnderWay = false;
    }
    handle(command, delivery, outbox);
    admission.faults().forEach(outbox::survived);
  }

  /** {@link EventRouting} asks for a commit when an event needs one. */
  @Override
  public boolean isAwaited(Command command) {
    return false;
  }

  @Override
  public Optional<Topic<?>> resultsAhead() {
    return Optional.of(Topic.REPORTS);
  }

  @Override
  public void unreadable(Delivery delivery, Outbox outbox) {
    handle(null, delivery, outbox);
  }

  @Override
  public void afterBatch(Delivery last, Outbox outbox) {
    snapshots.copySlice();
    sendSnapshotParts(outbox);
    // By the broker's time: were this machine's clock ahead, ticks would chase each other.
    // So would they over work that fails each time, which is left to the clock.
    if (!tickUnderWay
        && admission.faults().isEmpty()
        && (dueMs() <= last.timeMs() || !admission.hasDefaultRetention(DEFAULT_RETENTION_MS))) {
      tick(last.timeMs(), outbox);
    }
  }

  @Override
  public long nextClockMs() {
    // A routine tick goes out even behind a backlog: it is the proof that time passed meanwhile.
    long routineMs =
        Math.max(Math.min(admission.ticksFromMs(), dueMs()), clockTickMs + TICK_EVERY_MS);
    long dueMs = Math.max(dueMs(), clockTickMs + LEAST_TICK_GAP_MS);
    return tickUnderWay ? routineMs : Math.min(routineMs, dueMs);
  }

  @Override
  public void onClock(long nowMs, Outbox outbox) {
    // The clock may have been set back.
    graceEndMs = Math.min(graceEndMs, nowMs + GRACE_MS);
    clockTickMs = Math.min(clockTickMs, nowMs);
    if (nextClockMs() <= nowMs) {
      clockTickMs = nowMs;
      tick(nowMs, outbox);
    }
  }

  private void handle(@Nullable Command command, Delivery delivery, Outbox outbox) {
    snapshots.beforeCommand(delivery, admission.retentionMs());
    for (Event event : decide(admission, command, delivery)) {
      EventRouting.send(event, command, outbox);
      if (event.getBody() instanceof Erasure) {
        snapshots.abandon();
      }
    }
    sendSnapshotParts(outbox);
  }

  private void sendSnapshotParts(Outbox outbox) {
    snapshots.drain(part -> outbox.send(Topic.SNAPSHOTS, null, part));
  }

  private long dueMs() {
    long snapshotMs = snapshots.isUnderWay() ? 0 : snapshots.dueMs(admission.retentionMs());
    long forgetMs = Math.max(admission.forgetsFromMs(), graceEndMs);
    return Math.min(admission.dueMs(), Math.min(snapshotMs, forgetMs));
  }

  private void tick(long nowMs, Outbox outbox) {
    tickUnderWay = true;
    var tick = new Tick(DEFAULT_RETENTION_MS, nowMs >= graceEndMs);
    outbox.sendAhead(Topic.ADMISSION, 0, null, new Command(null, null, tick));
  }
}
