package dev.muster.memory.store;

import dev.muster.kit.erasure.ErasureMarks;
import dev.muster.kit.erasure.ErasurePass;
import dev.muster.kit.erasure.ErasureSlice;
import dev.muster.kit.store.Key;
import dev.muster.kit.store.KeyParts;
import dev.muster.kit.store.Store;
import dev.muster.kit.store.StoreView;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.memory.Chore;
import dev.muster.schemas.memory.MemoryCommand;
import dev.muster.schemas.memory.MemoryOwner;
import dev.muster.schemas.memory.RecallTrace;
import dev.muster.schemas.wire.StoredSerde;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Removes all that is kept for a user, and unlike forgetting them, their name too. */
public final class UserErasure {
  /** Leaves room for each time that the user is forgotten between two erasures. */
  private static final int EPOCH_SHIFT = 16;

  private UserErasure() {}

  /** The epoch of what the user stores after this erasure. All earlier ones are lower. */
  public static long epochAfter(Erasure erasure) {
    return (erasure.getId() + 1) << EPOCH_SHIFT;
  }

  /** The first pass puts everything out of reach, and the others delete it. */
  public static List<ErasurePass> passes(Store store) {
    List<ErasurePass> passes = new ArrayList<>();
    passes.add(
        ErasurePass.deleting(
            UserRecords.OWNERS,
            (slice, key, value) -> {
              MemoryOwner owner = StoredSerde.of(MemoryOwner.class).decode(value);
              return isOld(slice, owner.getUser(), owner.getEpoch());
            }));
    passes.add(new ErasurePass(UserRecords.RECORDS, UserErasure::record));
    passes.add(
        ErasurePass.deleting(
            UserRecords.REVIEW,
            (slice, key, value) -> {
              var parts = new KeyParts(key);
              String user = parts.text();
              return slice.isUser(user) && UserRecords.of(store, user).memory(parts.text()) == null;
            }));
    passes.add(
        ErasurePass.deleting(
            MaintenanceQueue.CHORES,
            (slice, key, value) -> {
              Chore chore = StoredSerde.of(Chore.class).decode(value);
              return isOld(slice, chore.getUser(), chore.getEpoch());
            }));
    passes.addAll(ErasurePass.deletingReceipts(ErasureSlice::isUser));
    return passes;
  }

  /** Whether a command comes from a task that was erased with its user. */
  public static boolean isLate(StoreView view, MemoryCommand command) {
    Erasure erasure = ErasureMarks.latest(view, Hashes.sha256(command.getUser())).orElse(null);
    if (erasure == null) {
      return false;
    }
    if (command.getAction() instanceof RecallTrace trace) {
      // A trace names only a task id, which a user who has come back may use again.
      return ErasureMarks.coversTaskId(view, trace.getTaskId())
          && UserRecords.of(view, command.getUser()).sequence() == 0;
    }
    Instant since = command.getWriter().getSince();
    return since != null && !since.isAfter(erasure.getAt());
  }

  /** The owner of a user who has no memory yet, or none since they were erased. */
  static MemoryOwner newOwner(StoreView view, String user) {
    MemoryOwner owner = MemoryOwner.newBuilder().setUser(user).build();
    ErasureMarks.latest(view, Hashes.sha256(user))
        .ifPresent(
            erasure -> {
              owner.setEpoch(epochAfter(erasure));
              owner.setForgottenAt(erasure.getAt());
            });
    return owner;
  }

  private static Key record(ErasureSlice slice, Key key, byte[] value) {
    var parts = new KeyParts(key);
    String user = parts.text();
    if (!isOld(slice, user, parts.number())) {
      return UserRecords.RECORDS.text(user).end();
    }
    if (parts.text().equals(UserRecords.HEADS)) {
      slice.countRemoved();
    }
    slice.delete(key, value);
    return key.end();
  }

  private static boolean isOld(ErasureSlice slice, String user, long epoch) {
    return epoch < epochAfter(slice.erasure()) && slice.isUser(user);
  }
}
