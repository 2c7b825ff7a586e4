package dev.muster.memory.topology;

import dev.muster.kit.erasure.ErasureMarks;
import dev.muster.kit.erasure.StoreEraser;
import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import dev.muster.kit.streams.Delivery;
import dev.muster.kit.streams.Outbox;
import dev.muster.kit.streams.Projection;
import dev.muster.kit.streams.Projector;
import dev.muster.memory.govern.MemoryRules;
import dev.muster.memory.store.UserErasure;
import dev.muster.memory.store.UserRecords;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.memory.MemoryCommand;
import dev.muster.schemas.memory.RunChores;
import dev.muster.schemas.memory.Writer;
import dev.muster.schemas.memory.WriterRole;
import dev.muster.schemas.routes.ServiceName;
import dev.muster.schemas.topics.Topic;
import java.time.Instant;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;

/** Feeds one partition's commands to the rules, and tells the indexes whom to look at. */
public final class MemoryProjector implements Projector<MemoryCommand> {
  public static final String NAME = "memory";

  private static final long PROPOSE_AGAIN_MS = 10_000;
  private static final Key PARTITION = Key.of('p');

  private final Store store;
  private final MemoryRules memoryRules;
  private final ObjLongConsumer<String> changed;
  private final StoreEraser<MemoryCommand> eraser;
  private int partition;
  private long proposeAtMs;

  private MemoryProjector(Store store, ObjLongConsumer<String> changed, Consumer<Erasure> erased) {
    this.eraser =
        new StoreEraser<>(
            store, ServiceName.MEMORY, Topic.MEMORY_COMMANDS, UserErasure.passes(store), erased);
    this.store = store;
    this.memoryRules = new MemoryRules(store);
    this.changed = changed;
    this.partition = (int) store.getNumber(PARTITION, -1);
    // The indexes may be behind, deleted, or made by another model.
    UserRecords.owners(store).stream()
        .filter(owner -> owner.getSequence() > 0)
        .forEach(owner -> changed.accept(owner.getUser(), owner.getSequence()));
    ErasureMarks.all(store).forEach(erased);
  }

  /**
   * {@code changed} gets a user and the number of their change, and {@code erased} an erasure that
   * the indexes must follow. Neither may block.
   */
  public static Projection<MemoryCommand> projection(
      ObjLongConsumer<String> changed, Consumer<Erasure> erased) {
    return new Projection<>(
        NAME,
        Topic.MEMORY_COMMANDS,
        List.of(Topic.MEMORY_CHANGES, Topic.ERASURES),
        store -> new MemoryProjector(store, changed, erased));
  }

  @Override
  public void apply(MemoryCommand command, Delivery delivery, Outbox outbox) {
    if (partition < 0) {
      // A punctuator is not told its partition, and must reach this one after a restart too.
      partition = delivery.partition();
      store.putNumber(PARTITION, partition);
    }
    if (eraser.serves(command, command.getAction(), delivery, outbox)) {
      return;
    }
    if (command.getAction() instanceof RunChores) {
      proposeAtMs = 0;
    }
    memoryRules.apply(
        command,
        Instant.ofEpochMilli(delivery.timeMs()),
        change -> {
          outbox.send(Topic.MEMORY_CHANGES, change.getUser(), change);
          changed.accept(change.getUser(), change.getSequence());
        });
  }

  @Override
  public void onClock(long nowMs, Outbox outbox) {
    if (nowMs >= proposeAtMs && memoryRules.choresDue(Instant.ofEpochMilli(nowMs))) {
      proposeAtMs = nowMs + PROPOSE_AGAIN_MS;
      Writer self = Writer.newBuilder().setRole(WriterRole.CURATOR).build();
      var command = new MemoryCommand("chores", "", self, new RunChores());
      outbox.sendTo(Topic.MEMORY_COMMANDS, partition, "", command);
    }
  }
}
